# Fails with --set bugs=endless-probation
version: 1
description: A machine that has rejoined must work off a backlog on all its slots.
target: reference
params: {slots: "3"}
workload: {rate: 0/s}
steps:
  # These show how many jobs can run at once.
  - submit: {count: 6, runtime: 1s}
  - wait: {state: succeeded, at_least: 6}
  - partition: {nodes: scheduler, from: controllers, mode: reset}
  - submit: {count: 12, runtime: 1s}
  - sleep: 2500ms  # the machine counts as down after 2 s
  - heal
checks:
  throughput: {grace: 1s}
