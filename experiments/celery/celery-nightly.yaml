# For the other broker: --set broker=rabbitmq
version: 1
description: Random faults on Celery at its safest settings, all night.
tags: [nightly]
target: celery
params:
  {acks_late: "yes", reject_on_worker_lost: "yes", visibility_timeout: 10, restore_every: 2,
   retry_results: "yes", appendonly: "yes", confirm_publish: "yes"}
soak:
  duration: 8h
  round: 40s
  every: 5s..12s
  faults:
    - {kill: {nodes: {any: workers}, for: 1s..15s}, weight: 2}
    - {kill: {nodes: any, process: {running: any}, for: 1s}}
    - {kill: {nodes: any, for: 1s..5s}}
    - {pause: {nodes: any, for: 1s..15s}}
    - {partition: {nodes: {any: workers}, for: 1s..15s}}
    - {restart: any}
