# Fails with --set bugs=eager-release
version: 1
description: Each task of a workflow waits for those that it depends on, through a failover too.
target: reference
steps:
  - submit: {kind: workflow, runtime: 2s, as: flow}
  - wait: {job: flow.left, state: running}
  - kill: {nodes: leader, for: 2s}
