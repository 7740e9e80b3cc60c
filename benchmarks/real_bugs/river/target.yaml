version: 1
description: River on PostgreSQL, with two workers of two slots and a periodic job.
params: {release: 0.39.0, installs: benchmarks/real_bugs/.releases/river}
# "This at-least-once execution pattern ensures that programming errors, crashes, or transient
# network failures do not result in a job being lost". https://riverqueue.com/docs/reliable-workers
delivery: at-least-once
ledger: true
nodes:
  db:
    ports: {sql: 5432, api: 8080}
    local:
      folder: ../../..
      command: [benchmarks/real_bugs/shared/with-postgres, "${port.sql}", "${dir.node}",
                "${params.installs}/${params.release}/bin/main",
                front, "127.0.0.1:${port.sql}", "${port.api}"]
      env: {PGHOST: 127.0.0.1, PGPORT: "${port.sql}", PGUSER: postgres}
  worker-1: &worker
    groups: [workers]
    supervised: true  # A worker exits if it loses the database while it starts.
    ports: {api: 8080}
    local:
      folder: ../../..
      command: ["${params.installs}/${params.release}/bin/main",
                worker, "${peer.db.sql}", "${port.api}"]
      env: {LEDGER_JOB: "${ledger.job}"}
  worker-2: *worker
tolerates: {down: {workers: 1}}
kinds:
  plain: {tries: 5, backoff: 7s, time_limit: 10s}
  periodic: {standing: true, every: 5s, tries: 5, backoff: 7s}
workload: {rate: 1/s, runtime: 500ms..2s}
observe:
  authority: db
  leader: {nodes: workers, http: {port: api, path: /leads}, when: leads}
  jobs:
    nodes: db
    http: {port: api, path: /jobs}
    every: 500ms
    fields: {name: name, tick: tick}
    states:
      available: pending
      scheduled: pending
      retryable: pending
      running: running
      completed: succeeded
      discarded: failed
      cancelled: cancelled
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
  # A new leader takes up to 21 s, and looks every 30 s for jobs that have run for over 10 s.
  stuck-running: {grace: 65s}
  progress: {grace: 25s}
  schedule: {grace: 40s}  # An insert is given up after 30 s.
  lost-job: {grace: 15s}
