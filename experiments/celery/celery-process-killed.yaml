version: 1
description: A task is done though the pool's process that runs it is killed, as by the OOM killer.
tags: [celery-settings]
target: celery
variants:
  defaults: {}
  late-ack:
    {acks_late: "yes", reject_on_worker_lost: "yes", visibility_timeout: 10, restore_every: 2}
workload: {rate: 0/s}
steps:
  - submit: {runtime: 3s, as: job}
  - wait: {job: job, state: running}
  - kill: {nodes: workers, process: {running: job}, for: 1s}
