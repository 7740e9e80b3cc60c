version: 1
description: With late acknowledgement on RabbitMQ, each kind of task outlives a killed worker.
tags: [smoke]
target: celery
params:
  {broker: rabbitmq, acks_late: "yes", reject_on_worker_lost: "yes"}
workload: {rate: 0/s}
steps:
  - submit: {kind: chain, runtime: 1s}
  - submit: {kind: chord, runtime: 1s}
  - submit: {kind: retry, runtime: 1s}
  - settle
  - submit: {runtime: 3s, as: job}
  - wait: {job: job, state: running}
  - kill: {nodes: {running: job}, for: 1s}
checks: {order: true, schedule: true}
