version: 1
description: arq on Redis, with two workers of two slots that finish their jobs before they exit.
params: {release: 0.26.0, installs: benchmarks/real_bugs/.releases/arq}
# "Jobs may be called more than once!" https://arq-docs.helpmanual.io/#usage
delivery: at-least-once
ledger: true
nodes:
  redis:
    ports: {redis: 6379, api: 8080}
    local:
      folder: ../../..
      command: [benchmarks/real_bugs/shared/with-redis, "${port.redis}", "${dir.node}",
                "${params.installs}/${params.release}/bin/python",
                -m, benchmarks.real_bugs.arq.front, "127.0.0.1:${port.redis}", "${port.api}"]
  worker-1: &worker
    groups: [workers]
    supervised: true  # A worker exits when it loses Redis.
    ports: {api: 8080}
    local:
      folder: ../../..
      command: ["${params.installs}/${params.release}/bin/python",
                -m, benchmarks.real_bugs.arq.worker, "${peer.redis.redis}", "${port.api}"]
      env: {LEDGER_JOB: "${ledger.job}"}
  worker-2: *worker
tolerates: {down: {workers: 1}}
start_timeout: 30s
kinds:
  plain: {tries: 5, time_limit: 10s}
workload: {rate: 1/s, runtime: 500ms..2s}
observe:
  authority: redis
  jobs:
    nodes: redis
    http: {port: api, path: /jobs}
    every: 250ms
    fields: {name: id}
    states: {queued: pending, in_progress: running, succeeded: succeeded, failed: failed}
  tasks: {nodes: workers, http: {port: api, path: /tasks}, format: json}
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
  stuck-running: {grace: 25s}  # A dead worker's claim lasts for the time limit and 10 s more.
  progress: {grace: 25s}
  lost-job: {grace: 15s}
