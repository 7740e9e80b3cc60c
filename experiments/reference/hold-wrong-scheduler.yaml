# Fails with --set bugs=wrong-scheduler
version: 1
description: A hold and a release must reach the job that they name.
tags: [ci]
target: reference
# Jobs go to the two schedulers in turn. So `first` and `second` cover both, and each has a
# bystander with its own number on the other.
workload: {rate: 0/s}
steps:
  - submit: {runtime: 60s, as: before}
  - submit: {runtime: 60s, as: first}
  - submit: {runtime: 60s, as: between, count: 2}
  - submit: {runtime: 60s, as: second}
  - wait: {state: running, at_least: 5}
  - do: {operation: hold, job: first}
  - do: {operation: hold, job: second}
  - wait: {state: held, at_least: 2}
  - do: {operation: release, job: first}
  - do: {operation: release, job: second}
  - wait: {state: running, at_least: 5}
  - do: {operation: cancel, job: before}
  - do: {operation: cancel, job: first}
  - do: {operation: cancel, job: between}
  - do: {operation: cancel, job: second}
