version: 1
description: RQ on Redis, with two forking workers under a supervisor.
# With `naming: fixed` a worker keeps its name across restarts.
params: {release: 2.9.0, installs: benchmarks/real_bugs/.releases/rq, naming: unique}
# A job whose worker dies is retried while it has tries left, and is then shown failed.
# https://python-rq.org/docs/results/#dealing-with-interruptions, and the changelog of 1.8.1
delivery: at-least-once
ledger: true
nodes:
  redis:
    ports: {redis: 6379, api: 8080}
    local:
      folder: ../../..
      command: [benchmarks/real_bugs/shared/with-redis, "${port.redis}", "${dir.node}",
                "${params.installs}/${params.release}/bin/python",
                -m, benchmarks.real_bugs.rq.front, "127.0.0.1:${port.redis}", "${port.api}"]
  worker-1: &worker
    groups: [workers]
    supervised: true
    ports: {api: 8080}
    local:
      folder: ../../..
      command: ["${params.installs}/${params.release}/bin/python",
                -m, benchmarks.real_bugs.rq.worker, "${peer.redis.redis}", "${port.api}",
                "${node}", "${params.naming}"]
      env: {LEDGER_JOB: "${ledger.job}"}
  worker-2: *worker
tolerates: {down: {workers: 1}}
workload: {rate: 0.7/s, runtime: 500ms..2s, ops: {cancel: 10%}}
observe:
  authority: redis
  jobs:
    nodes: redis
    http: {port: api, path: /jobs}
    every: 250ms
    fields: {name: name, node: node, attempt: attempt}
    states: {queued: pending, deferred: pending, scheduled: pending, started: running,
             ready_to_enqueue: pending,
             finished: succeeded, failed: failed, stopped: cancelled, canceled: cancelled}
  tasks: {nodes: workers, http: {port: api, path: /threads}, format: json}
operations:
  submit:
    http:
      port: api
      method: POST
      path: /submit
      json: {name: "${job.name}", runtime: "${job.runtime}", status: "${job.exit}",
             retries: "${job.max_retries}", delay: "${job.delay}"}
    id: id
  cancel: {http: {port: api, method: POST, path: /cancel, json: {id: "${job.id}"}}}
kinds:
  plain: {with: {max_retries: 3, delay: 0}, tries: 4}
  delayed: {with: {delay: 1}, tries: 4}
  once: {with: {max_retries: 0}, tries: 1}
  with-cleanup:  # It needs 1.11 or later.
    submit:
      http:
        port: api
        method: POST
        path: /submit-with-cleanup
        json: {name: "${job.name}", runtime: "${job.runtime}", status: "${job.exit}"}
      id: id
    tries: 1
    children: {work: {}, cleanup: {after_any: [work]}}
linger: 3s
checks:
  stuck-running: {grace: 16s}
  progress: {grace: 16s}
  order: {grace: 16s}
  operations: {grace: 5s}
  # A worker gains two descriptors whenever it restarts its scheduler. They go back after about
  # seven times, as they would if they waited for the garbage collector.
  growth: {rounds: 12}
