version: 1
description: A job that ends while Redis is down is acknowledged once Redis is back.
target: .
workload: {rate: 0/s}
steps:
  - submit: {runtime: 3s, as: job}
  - wait: {job: job, state: running}
  - kill: {nodes: redis, for: 4s}
