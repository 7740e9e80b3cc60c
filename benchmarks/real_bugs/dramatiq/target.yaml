version: 1
description: Dramatiq on Redis, with two workers of two threads.
params: {release: 1.6.0, installs: benchmarks/real_bugs/.releases/dramatiq}
# "Dramatiq actors may receive the same message multiple times in the event of a worker failure."
# https://dramatiq.io/best_practices.html
delivery: at-least-once
ledger: true
nodes:
  redis:
    ports: {redis: 6379, api: 8080}
    local:
      folder: ../../..
      command: [benchmarks/real_bugs/shared/with-redis, "${port.redis}", "${dir.node}",
                "${params.installs}/${params.release}/bin/python",
                -m, benchmarks.real_bugs.dramatiq.front, "127.0.0.1:${port.redis}", "${port.api}"]
  worker-1: &worker
    groups: [workers]
    ports: {api: 8080}
    local:
      folder: ../../..
      command: ["${params.installs}/${params.release}/bin/python",
                -m, benchmarks.real_bugs.dramatiq.worker, "${peer.redis.redis}", "${port.api}"]
      env: {LEDGER_JOB: "${ledger.job}"}
  worker-2: *worker
tolerates: {down: {workers: 1}}
workload: {rate: 1/s, runtime: 500ms..2s}
observe:
  authority: redis
  jobs:
    nodes: redis
    http: {port: api, path: /jobs}
    every: 250ms
    fields: {name: id}
    states: {queued: pending, fetched: running}
    forgets: true
  tasks: {nodes: workers, http: {port: api, path: /threads}, format: json}
operations:
  submit:
    http:
      port: api
      method: POST
      path: /submit
      json: {name: "${job.name}", runtime: "${job.runtime}"}
    id: id
linger: 3s
checks:
  stuck-running: {grace: 15s}
  progress: {grace: 15s}
  lost-job: {grace: 15s}
