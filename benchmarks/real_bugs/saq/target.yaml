version: 1
description: SAQ on Redis, with two workers of two slots.
params: {release: 0.13.1, installs: benchmarks/real_bugs/.releases/saq}
# Its docs name no guarantee. They say that a job is retried up to `retries` times, and that stuck
# jobs are swept. https://github.com/tobymao/saq#readme
delivery: at-least-once
ledger: true
nodes:
  redis:
    ports: {redis: 6379, api: 8080}
    local:
      folder: ../../..
      command: [benchmarks/real_bugs/shared/with-redis, "${port.redis}", "${dir.node}",
                "${params.installs}/${params.release}/bin/python",
                -m, benchmarks.real_bugs.saq.front, "127.0.0.1:${port.redis}", "${port.api}"]
  worker-1: &worker
    groups: [workers]
    ports: {api: 8080}
    local:
      folder: ../../..
      command: ["${params.installs}/${params.release}/bin/python",
                -m, benchmarks.real_bugs.saq.worker, "${peer.redis.redis}", "${port.api}", "${node}"]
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
    fields: {name: id, node: node}
    states: {new: pending, deferred: pending, queued: pending, active: running,
             complete: succeeded, failed: failed, aborted: cancelled}
  tasks: {nodes: workers, http: {port: api, path: /tasks}, format: json}
operations:
  submit:
    http:
      port: api
      method: POST
      path: /submit
      json: {name: "${job.name}", runtime: "${job.runtime}", status: "${job.exit}",
             tries: "${job.tries}"}
    id: id
kinds:
  plain: {with: {tries: 5}, tries: 5}
linger: 3s
checks:
  stuck-running: {grace: 18s}
  progress: {grace: 18s}
