version: 1
description: A worker whose record expired while it was paused can start again under its name.
target: .
params: {naming: fixed}
workload: {rate: 0/s}
steps:
  - sleep: 1s
  - pause: {nodes: workers, for: 8s}
  # This is after one heartbeat, and before the next.
  - sleep: 700ms
  - kill: {nodes: workers, for: 1s}
