# Fails with --set bugs=overcommit
version: 1
description: More jobs than slots must wait their turn.
target: reference
params: {slots: "2"}
workload: {rate: 0/s}
steps:
  - submit: {count: 8, runtime: 3s}
  - wait: {state: succeeded, at_least: 8}
checks:
  rules:
    within-capacity:
      never: workers[?length(jobs) > `4`]
      for: 1s
