# Fails with --set bugs=open-output
version: 1
description: Running jobs must not use up descriptors.
target: reference
workload: {rate: 0/s}
steps:
  - repeat:
      times: 4
      steps:
        - submit: {count: 8, runtime: 100ms}
        - settle
checks:
  growth: {rounds: 3}
