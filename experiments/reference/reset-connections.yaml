# Fails with --set bugs=fatal-reset
version: 1
description: A controller must survive having its connections to the scheduler reset.
target: reference
steps:
  - submit: {count: 3, runtime: 500ms}
  - partition: {nodes: leader, from: scheduler, mode: reset, direction: out, for: 3s}
