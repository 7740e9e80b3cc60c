version: 1
name: fake
params: {drain: 1}
nodes:
  c1: {groups: [controllers]}
  c2: {groups: [controllers]}
  w1: {groups: [workers]}
  w2: {groups: [workers]}
tolerates: {down: {controllers: 1}}
ledger: true
workload: {rate: 1/s, runtime: 1s..2s}
observe:
  leader: {exec: [leader], when: leads, timeout: 1s, nodes: controllers}
  jobs:
    exec: [jobs]
    timeout: 1s
    standby: standby
    fields: {name: name, node: node, attempt: attempt}
  workers:
    exec: [workers]
    timeout: 1s
    nodes: leader
    standby: standby
    fields: {jobs: jobs, capacity: capacity}
  tasks: {exec: [tasks], timeout: 1s, format: json}
operations:
  submit:
    exec: [submit, '${job.name}', '${job.runtime}', '${job.exit}']
    timeout: 1s
    id: id
  cancel: {exec: [cancel, '${job.id}'], timeout: 1s}
  hold: {exec: [hold, '${job.id}'], timeout: 1s}
  release: {exec: [release, '${job.id}'], timeout: 1s}
checks:
  stuck-running: {grace: 4s}
  completing-leftovers: {grace: 4s}
  vanished-task: {grace: 4s, need: {leader: [agent]}}
  divergence: {grace: 4s}
  lost-job: {grace: 4s}
  allocation-leak: {grace: 4s}
  over-commit: {grace: 4s}
  recovery: {grace: 4s}
  progress: {grace: 8s}
  operations: {grace: 4s}
  unresponsive: {grace: 20s}
