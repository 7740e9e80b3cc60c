version: 1
description: A task is lost if its worker dies just after taking it from Redis.
tags: [known-bug]
target: celery
params: {acks_late: "yes", reject_on_worker_lost: "yes", visibility_timeout: 10, restore_every: 2}
workload: {rate: 0/s}
steps:
  - wait: {no_tick_for: 3s}
  - submit: {runtime: 300ms}
  - wait: {reply: BRPOP celery, nodes: workers, as: taker}
  - kill: {nodes: taker, for: 1s}
expect: {fail: [progress]}
