# minisched: two controllers that share a folder, and a scheduler machine that runs the jobs.
version: 1
name: reference
compose: ../../compose/reference/compose.yml
params:
  bugs: ""      # defects to switch on, separated by commas
  slots: "32"   # for each of the two named schedulers
proxy: always
delivery: at-least-once
ledger: true

nodes:
  controller:
    groups: [controllers]
    ports: {rpc: 7000, api: 8080}
    local:
      command: ["${python}", -S, -m, minisched, controller, --first,
                --rpc, "${port.rpc}", --api, "${port.api}",
                --state, "${dir.shared}", --scheduler, "${peer.scheduler.rpc}"]
      env: {BUGS: "${params.bugs}"}
  backup:
    groups: [controllers]
    ports: {rpc: 7000, api: 8080}
    local:
      command: ["${python}", -S, -m, minisched, controller,
                --rpc, "${port.rpc}", --api, "${port.api}",
                --state, "${dir.shared}", --scheduler, "${peer.scheduler.rpc}"]
      env: {BUGS: "${params.bugs}"}
  scheduler:
    ports: {rpc: 7000, api: 8080}
    local:
      command: ["${python}", -S, -m, minisched, scheduler, --slots, "${params.slots}",
                --rpc, "${port.rpc}", --api, "${port.api}",
                --controllers, "${peer.controller.rpc}", "${peer.backup.rpc}"]
      env: {BUGS: "${params.bugs}"}

tolerates: {down: {controllers: 1}, paused: {controllers: 1}, skewed: {scheduler: 1}}
workload: {rate: 4/s, runtime: 1s..3s, ops: {cancel: 5%, hold: 5%, fail: 5%}}

observe:
  leader:
    nodes: controllers
    http: {port: api, path: /v1/status}
    when: role == 'primary'
    every: 250ms
    timeout: 1s
  jobs:
    nodes: all
    http: {port: api, path: /v1/jobs}
    standby: '"error": "standby"'
    items: jobs
    fields:
      id: id
      name: name
      state: state
      node: node
      attempt: attempt
      retries: retries
      tick: contains(name, '@') && name
    states:
      PEND: pending
      HELD: held
      RUN: running
      COMPLETING: completing
      DONE: succeeded
      FAILED: failed
      CANCELLED: cancelled
    every: 250ms
    timeout: 1s
  workers:
    nodes: leader
    http: {port: api, path: /v1/workers}
    standby: '"error": "standby"'
    items: workers
    fields: {name: name, state: state, jobs: jobs, capacity: capacity}
    states: {IDLE: up, ALLOCATED: up, IDLE+COMPLETING: completing, DRAINED: drained, DOWN: down}
    every: 500ms
    timeout: 1s
  tasks:
    nodes: all
    http: {port: api, path: /debug/stacks}
    format: python
    every: 1s
    timeout: 1s
  metrics:
    nodes: all
    http: {port: api, path: /metrics}
    every: 1s
    timeout: 1s
  clock:
    http: {port: api, path: /metrics}  # by the Date header

operations:
  submit:
    nodes: leader
    http:
      port: api
      method: POST
      path: /v1/jobs
      json:
        name: "${job.name}"
        command: ["${ledger.job}", "${job.name}", "${job.runtime}", "${job.exit}"]
    id: id
  cancel:
    nodes: leader
    http: {port: api, method: DELETE, path: "/v1/jobs/${job.id}"}
    applies_to: [pending, held, running]
  hold:
    nodes: leader
    http: {port: api, method: POST, path: "/v1/jobs/${job.id}/hold"}
    applies_to: [pending, running]
  release:
    nodes: leader
    http: {port: api, method: POST, path: "/v1/jobs/${job.id}/release"}
    applies_to: [held]
  restart-services:
    nodes: scheduler
    http: {port: api, method: POST, path: /v1/services/restart}

kinds:
  plain: &retried {tries: 2, backoff: 0s}
  limited:
    <<: *retried
    time_limit: 2s
    runtime: 500ms
    submit:
      nodes: leader
      http:
        port: api
        method: POST
        path: /v1/jobs
        json:
          name: ${job.name}
          limit: 2
          command: ["${ledger.job}", "${job.name}", "${job.runtime}", "${job.exit}"]
      id: id
  workflow:
    <<: *retried
    children:
      fetch: {}
      left: {after: [fetch], fails_with: [fetch]}
      right: {after: [fetch], fails_with: [fetch]}
      join: {after: [left, right], fails_with: [left, right]}
    submit:
      nodes: leader
      http:
        port: api
        method: POST
        path: /v1/workflows
        json: {tasks: "${job.children}", command: ["${ledger.job}", NAME, "${job.runtime}", "${job.exit}"]}
  periodic:
    <<: *retried
    every: 2s
    submit:
      nodes: leader
      http:
        port: api
        method: POST
        path: /v1/schedules
        json:
          name: ${job.name}
          every: ${job.every}
          command: ["${ledger.job}", ID, "${job.runtime}", "${job.exit}"]
    cancel: {nodes: leader, http: {port: api, method: DELETE, path: "/v1/schedules/${job.name}"}}

checks:
  double-run: true  # it kills an old attempt before it starts the next
  stuck-running: {grace: 3s}
  completing-leftovers: {grace: 3s}
  divergence: {grace: 3s}
  lost-job: {grace: 3s}
  allocation-leak: {grace: 3s}
  operations: {grace: 3s}
  vanished-task: {grace: 3s, need: {leader: ["*agent*"]}}
  recovery: {grace: 3s}
  over-commit: {grace: 1s}
  state-regression: {grace: 0s}  # only the leader answers, so no replica can lag
  progress: {grace: 6s}
  order: {grace: 6s}
  schedule: {grace: 3s, outage: latest}
  unresponsive: {grace: 6s}
  rules:
    retried-before-failing: {never: "jobs[?state == 'failed' && retries == `0`]"}
  log: {forbid: [slot accounting is broken, cannot handle a]}
