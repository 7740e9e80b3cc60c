version: 1
description: asynq on Redis, with two workers of two slots.
params: {release: 0.22.0, installs: benchmarks/real_bugs/.releases/asynq}
# "Guaranteed at least one execution of a task". https://github.com/hibiken/asynq#features
delivery: at-least-once
ledger: true
nodes:
  redis:
    ports: {redis: 6379, api: 8080}
    local:
      folder: ../../..
      command: [benchmarks/real_bugs/shared/with-redis, "${port.redis}", "${dir.node}",
                "${params.installs}/${params.release}/bin/main",
                front, "127.0.0.1:${port.redis}", "${port.api}"]
  worker-1: &worker
    groups: [workers]
    ports: {api: 8080}
    local:
      folder: ../../..
      command: ["${params.installs}/${params.release}/bin/main",
                worker, "${peer.redis.redis}", "${port.api}"]
      env: {LEDGER_JOB: "${ledger.job}"}
  worker-2: *worker
tolerates: {down: {workers: 1}}
kinds:
  plain: {tries: 5, backoff: 2s, time_limit: 30m}
workload: {rate: 1/s, runtime: 500ms..2s}
observe:
  authority: redis
  jobs:
    nodes: redis
    http: {port: api, path: /jobs}
    every: 500ms
    fields: {name: id}
    states: {pending: pending, retry: pending, active: running, completed: succeeded, archived: failed}
  tasks: {nodes: workers, http: {port: api, path: "/debug/pprof/goroutine?debug=2"}, format: go}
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
  # A lease lasts for 30 s, counts as expired 30 s later, and is looked at once a minute.
  # None of these has a setting.
  stuck-running: {grace: 130s}
  progress: {grace: 15s}
  lost-job: {grace: 15s}
