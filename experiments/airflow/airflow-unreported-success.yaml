version: 1
description: A task that succeeds while the database is down is marked failed, and is not retried.
tags: [known-bug]
target: airflow
workload: {rate: 0/s}
steps:
  - submit: {runtime: 3s, as: victim}
  - wait: {job: victim, state: running}
  - kill: {nodes: db}
  # The report of success has used up its tries. The report of failure comes next.
  - wait: {log: API server error, nodes: schedulers, timeout: 60s}
  - start: {nodes: db}
expect: {fail: [continuity], tries: 5}
