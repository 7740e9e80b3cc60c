version: 1
description: TaskTiger on Redis, with two workers that fork a process for each task.
params: {release: 0.19.0, installs: benchmarks/real_bugs/.releases/tasktiger}
# It "will re-execute tasks after a timeout if a worker crashes".
# https://github.com/closeio/tasktiger#features
delivery: at-least-once
ledger: true
nodes:
  redis:
    ports: {redis: 6379, api: 8080}
    local:
      folder: ../../..
      command: [benchmarks/real_bugs/shared/with-redis, "${port.redis}", "${dir.node}",
                "${params.installs}/${params.release}/bin/python",
                -m, benchmarks.real_bugs.tasktiger.front, "127.0.0.1:${port.redis}", "${port.api}"]
  worker-1: &worker
    groups: [workers]
    supervised: true  # A worker exits when it loses Redis.
    local:
      folder: ../../..
      command: ["${params.installs}/${params.release}/bin/python",
                -m, benchmarks.real_bugs.tasktiger.worker, "${peer.redis.redis}"]
      env: {LEDGER_JOB: "${ledger.job}"}
  worker-2: *worker
tolerates: {down: {workers: 1}}
kinds:
  plain: {backoff: 2s}  # A run that was killed does not count as a try, so there is no limit.
workload: {rate: 1/2s, runtime: 500ms..2s}
observe:
  authority: redis
  jobs:
    nodes: redis
    http: {port: api, path: /jobs}
    every: 250ms
    fields: {name: name}
    states: {queued: pending, scheduled: pending, active: running, error: failed}
    forgets: true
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
