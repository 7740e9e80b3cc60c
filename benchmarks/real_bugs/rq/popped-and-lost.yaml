version: 1
description: A job runs though its worker dies just after popping it.
target: .
workload: {rate: 0/s}
steps:
  # Redis hands the job to a worker that is blocked on the queue, even a paused one.
  - pause: workers
  - submit: {runtime: 1s}
  - sleep: 500ms
  - kill: {nodes: workers, for: 1s}
