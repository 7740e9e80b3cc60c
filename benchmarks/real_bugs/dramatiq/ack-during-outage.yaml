version: 1
description: A job that ends while Redis is down is acknowledged once Redis is back.
target: .
workload: {rate: 0/s}
steps:
  - submit: {runtime: 1500ms, as: job}
  - wait: {job: job, state: running}
  # After a longer outage the worker would count as dead, and the other would take its job.
  - kill: {nodes: redis, for: 2500ms}
