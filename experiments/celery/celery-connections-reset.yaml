version: 1
description: A task is done though its worker's connections are reset.
tags: [celery-settings]
target: celery
variants:
  defaults: {}
  late-ack:
    {acks_late: "yes", reject_on_worker_lost: "yes", visibility_timeout: 10, restore_every: 2}
workload: {rate: 0/s}
steps:
  - submit: {runtime: 2s, as: job}
  - wait: {job: job, state: running}
  - partition: {nodes: {running: job}, mode: reset, for: 3s}
