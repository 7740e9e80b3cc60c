version: 1
description: A chord's callback never runs if the answer to its last join is lost.
tags: [known-bug]
target: celery
params: {acks_late: "yes", reject_on_worker_lost: "yes", visibility_timeout: 10, restore_every: 2}
workload: {rate: 0/s}
steps:
  - wait: {no_tick_for: 3s}
  - submit: {runtime: 300ms, kind: chord}
  - wait: {reply: EVALSHA, nodes: workers, to: results, nth: 2}
  - disconnect
expect: {fail: [order]}
