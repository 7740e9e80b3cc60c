# Fails with --set bugs=wrong-scheduler
version: 1
description: A hold and a release must reach the job that they name.
tags: [ci]
target: reference
# Jobs go to the two schedulers in turn, so with no others in between these two cover both.
workload: {rate: 0/s}
steps:
  - submit: {runtime: 60s, as: first}
  - submit: {runtime: 60s, as: second}
  - wait: {state: running, at_least: 2}
  - do: {operation: hold, job: first}
  - do: {operation: hold, job: second}
  - sleep: 4s
  - do: {operation: release, job: first}
  - do: {operation: release, job: second}
  - sleep: 1s
  - do: {operation: cancel, job: first}
  - do: {operation: cancel, job: second}
