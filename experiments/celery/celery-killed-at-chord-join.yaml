version: 1
description: A chord's callback never runs if the worker that was to send it dies.
tags: [known-bug]
target: celery
params: {acks_late: "yes", reject_on_worker_lost: "yes", broker: rabbitmq}
workload: {rate: 0/s}
steps:
  - wait: {no_tick_for: 3s}
  - submit: {runtime: 300ms, kind: chord}
  # The worker has now claimed the callback, and reads the results for it.
  - wait: {request: EXEC of ZRANGE, nodes: workers, to: results, as: joiner}
  - kill: {nodes: joiner, for: 1s}
expect: {fail: [order]}
