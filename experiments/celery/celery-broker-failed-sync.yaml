version: 1
description: After one failed sync of its log, Redis refuses every task until it is restarted.
tags: [known-bug]
target: celery
params: {appendonly: "yes"}
workload: {rate: 0/s}
steps:
  - submit: {runtime: 300ms, as: first}
  - wait: {job: first, state: succeeded}
  # A tick comes every 5 s, so Redis has something to sync.
  - disk-error: {nodes: broker, for: 7s}
expect: {fail: [progress, schedule]}
