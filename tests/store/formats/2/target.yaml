version: 1
name: reference
compose: [../../compose/reference/compose.yml]
params: {bugs: '', slots: '32'}
nodes:
  controller:
    groups: [controllers]
    ports: {rpc: 7000, api: 8080}
    local:
      command: ['${python}', -S, -m, minisched, controller, --first, --rpc, '${port.rpc}', --api, '${port.api}',
        --state, '${dir.shared}', --scheduler, '${peer.scheduler.rpc}']
      env: {BUGS: '${params.bugs}'}
  backup:
    groups: [controllers]
    ports: {rpc: 7000, api: 8080}
    local:
      command: ['${python}', -S, -m, minisched, controller, --rpc, '${port.rpc}', --api, '${port.api}',
        --state, '${dir.shared}', --scheduler, '${peer.scheduler.rpc}']
      env: {BUGS: '${params.bugs}'}
  scheduler:
    ports: {rpc: 7000, api: 8080}
    local:
      command: ['${python}', -S, -m, minisched, scheduler, --slots, '${params.slots}', --rpc, '${port.rpc}',
        --api, '${port.api}', --controllers, '${peer.controller.rpc}', '${peer.backup.rpc}']
      env: {BUGS: '${params.bugs}'}
proxy: always
tolerates: {down: {controllers: 1}, paused: {controllers: 1}}
ledger: true
workload: {rate: 4/s, runtime: 1s..3s, ops: {cancel: 5%, hold: 5%, fail: 5%}}
observe:
  leader:
    http: {port: api, path: /v1/status}
    when: role == 'primary'
    timeout: 1s
    nodes: controllers
    every: 250ms
  jobs:
    http: {port: api, path: /v1/jobs}
    timeout: 1s
    nodes: all
    every: 250ms
    standby: '"error": "standby"'
    items: jobs
    fields: {id: id, name: name, state: state, node: node, attempt: attempt, retries: retries}
    states: {PEND: pending, HELD: held, RUN: running, COMPLETING: completing, DONE: succeeded, FAILED: failed,
      CANCELLED: cancelled}
  workers:
    http: {port: api, path: /v1/workers}
    timeout: 1s
    nodes: leader
    every: 500ms
    standby: '"error": "standby"'
    items: workers
    fields: {name: name, state: state, jobs: jobs, capacity: capacity}
    states: {IDLE: up, ALLOCATED: up, IDLE+COMPLETING: completing, DOWN: down}
  tasks:
    http: {port: api, path: /debug/stacks}
    timeout: 1s
    nodes: all
    every: 1s
    format: python
  metrics:
    http: {port: api, path: /metrics}
    timeout: 1s
    nodes: all
    every: 1s
operations:
  submit:
    http:
      port: api
      path: /v1/jobs
      method: POST
      json:
        name: ${job.name}
        command: ['${ledger.job}', '${job.name}', '${job.runtime}', '${job.exit}']
    nodes: leader
    id: id
  cancel:
    http: {port: api, path: '/v1/jobs/${job.id}', method: DELETE}
    nodes: leader
    applies_to: [pending, held, running]
  hold:
    http: {port: api, path: '/v1/jobs/${job.id}/hold', method: POST}
    nodes: leader
    applies_to: [pending, running]
  release:
    http: {port: api, path: '/v1/jobs/${job.id}/release', method: POST}
    nodes: leader
    applies_to: [held]
  restart-services:
    http: {port: api, path: /v1/services/restart, method: POST}
    nodes: scheduler
checks:
  stuck-running: {grace: 3s}
  completing-leftovers: {grace: 3s}
  divergence: {grace: 3s}
  lost-job: {grace: 3s}
  allocation-leak: {grace: 3s}
  operations: {grace: 3s}
  vanished-task: {grace: 3s, need: {leader: ['*agent*']}}
  recovery: {grace: 3s}
  over-commit: {grace: 1s}
  state-regression: {grace: 0s}
  progress: {grace: 6s}
  unresponsive: {grace: 6s}
  rules: {retried-before-failing: {never: 'jobs[?state == ''failed'' && retries == `0`]'}}
  log: {forbid: [slot accounting is broken, cannot handle a]}
