version: 1
description: Celery 5.7 on Redis or RabbitMQ, with two prefork workers and beat.
compose: ../../compose/celery/compose.yml

# These are the defaults of Celery and of Redis.
params:
  broker: redis  # or rabbitmq
  acks_late: "no"
  reject_on_worker_lost: "no"
  prefetch_multiplier: 4
  track_started: "no"
  retry_results: "no"
  visibility_timeout: 3600
  restore_every: 100
  appendonly: "no"
  confirm_publish: "no"

# This is what most users expect. Celery's defaults do not keep it.
delivery: at-least-once
ledger: true

nodes:
  broker: {ports: {redis: 6379, amqp: 5672}}
  results: {ports: {redis: 6379}}
  worker-1: {groups: [workers], supervised: true}
  worker-2: {groups: [workers], supervised: true}
  beat: {supervised: true}
  producer: {ports: {api: 8000}, supervised: true, spare: true}

tolerates: {down: {workers: 1}}
workload: {rate: 1/s, runtime: 1s..3s, kinds: {plain: 6, chain: 1, chord: 1, retry: 1}}

observe:
  job:
    nodes: producer
    http: {port: api, path: "/${job.name}"}
    # Celery says PENDING of any task that it knows nothing about.
    states: {PENDING: pending, RETRY: pending, STARTED: running, SUCCESS: succeeded,
             FAILURE: failed, REVOKED: cancelled}

operations:
  submit:
    nodes: producer
    http:
      port: api
      method: POST
      json: {kind: "${job.canvas}", name: "${job.name}", runtime: "${job.runtime}",
             status: "${job.exit}"}

kinds:
  plain: {with: {canvas: plain}}
  chain: {with: {canvas: chain}, children: {first: {}, second: {after: [first]}}}
  chord: {with: {canvas: chord}, children: {left: {}, right: {}, callback: {after: [left, right]}}}
  retry: {with: {canvas: retry}, children: {task: {retried: true}}}
  tick: {every: 5s, standing: true, runtime: 1s}

linger: 5s
# These allow for a visibility timeout of 10 s, and for a worker's time to start or reconnect.
checks:
  stuck-running: {grace: 20s}
  progress: {grace: 20s}
  order: {grace: 20s}
