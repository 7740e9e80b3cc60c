# Fails with --set bugs=forgotten-boot
version: 1
description: A failover must leave running jobs alone.
target: reference
workload: {rate: 0/s}
steps:
  - submit: {count: 2, runtime: 5s, as: bystanders}
  - wait: {job: bystanders, state: running}
  - sleep: 500ms
  - kill: {nodes: leader}
  - wait: {leader: changed}
