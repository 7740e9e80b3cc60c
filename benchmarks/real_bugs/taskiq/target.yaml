version: 1
description: Taskiq on a Redis stream, with two workers of two slots.
params: {release: 1.2.2, installs: benchmarks/real_bugs/.releases/taskiq}
# The stream broker "supports acknowledgements and therefore is fine to use in cases when data
# durability is required". https://github.com/taskiq-python/taskiq-redis#stream
delivery: at-least-once
ledger: true
nodes:
  redis:
    ports: {redis: 6379, api: 8080}
    local:
      folder: ../../..
      command: [benchmarks/real_bugs/shared/with-redis, "${port.redis}", "${dir.node}",
                "${params.installs}/${params.release}/bin/python",
                -m, benchmarks.real_bugs.taskiq.front, "127.0.0.1:${port.redis}", "${port.api}"]
  worker-1: &worker
    groups: [workers]
    supervised: true  # A worker exits when it loses Redis.
    ports: {api: 8080}
    local:
      folder: ../../..
      command: ["${params.installs}/${params.release}/bin/python",
                -m, benchmarks.real_bugs.taskiq.worker, "${peer.redis.redis}", "${port.api}"]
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
    fields: {name: id, retries: retries}
    states: {queued: pending, delivered: running}
    forgets: true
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
  stuck-running: {grace: 25s}  # A dead worker's lock lasts for 10 s, and its messages for 8 s.
  progress: {grace: 25s}
  lost-job: {grace: 15s}
