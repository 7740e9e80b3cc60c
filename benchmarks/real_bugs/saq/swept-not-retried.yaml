version: 1
description: A job with tries left runs again when its worker dies.
target: .
workload: {rate: 0/s}
steps:
  - submit: {runtime: 3s, as: job}
  - wait: {job: job, state: running}
  - sleep: 300ms
  - kill: {nodes: workers, for: 1s}
