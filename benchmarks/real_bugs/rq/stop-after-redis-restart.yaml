version: 1
description: A running job can be stopped after Redis has restarted.
target: .
workload: {rate: 0/s}
steps:
  - kill: {nodes: redis, for: 2s}
  - sleep: 6s
  - submit: {runtime: 14s, as: job}
  - wait: {job: job, state: running}
  - do: {operation: cancel, job: job}
