version: 1
description: A backlog is worked off though the broker is killed.
tags: [celery-settings]
target: celery
variants:
  defaults: {}
  late-ack:
    {acks_late: "yes", reject_on_worker_lost: "yes", visibility_timeout: 10, restore_every: 2}
  late-ack-durable:
    {acks_late: "yes", reject_on_worker_lost: "yes", visibility_timeout: 10, restore_every: 2,
     appendonly: "yes"}
workload: {rate: 0/s}
steps:
  - submit: {count: 48, runtime: 1s}
  - kill: {nodes: broker, for: 2s}
