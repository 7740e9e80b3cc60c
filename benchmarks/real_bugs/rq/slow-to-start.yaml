version: 1
description: A job does not fail because its worker is slow to start it.
target: .
workload: {rate: 0/s}
steps:
  - kill: worker-2
  - pause: worker-1
  - submit: {kind: once, runtime: 3s}
  # A worker cleans up as it starts.
  - start: worker-2
  - sleep: 4s
  - resume: worker-1
