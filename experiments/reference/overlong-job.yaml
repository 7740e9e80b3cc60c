# Fails with --set bugs=dropped-limit
version: 1
description: Each try of a job must be ended at its time limit.
target: reference
workload: {rate: 0/s}
steps:
  - submit: {kind: limited, runtime: 7s}
checks:
  time-limit: {grace: 2s}
