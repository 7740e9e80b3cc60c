version: 1
description: A task that has succeeded is marked failed if one answer of the result store is lost.
tags: [known-bug]
target: celery
params: {acks_late: "yes", reject_on_worker_lost: "yes", visibility_timeout: 10, restore_every: 2}
workload: {rate: 0/s}
steps:
  - wait: {no_tick_for: 3s}
  - submit: {runtime: 300ms}
  - wait: {reply: GET celery-task-meta, nodes: workers}
  - disconnect
expect: {fail: [delivery]}
