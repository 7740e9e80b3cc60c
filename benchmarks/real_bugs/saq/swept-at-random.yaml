version: 1
description: No job is swept while its worker is about to start it.
target: .
workload: {rate: 5/s, runtime: 250ms}
steps:
  # This widens the gap between a dequeue and the job's start, to less than the fix allows for.
  - latency: {nodes: workers, delay: 20ms, for: 30s}
