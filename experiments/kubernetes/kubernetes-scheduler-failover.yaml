version: 1
description: The standby scheduler takes over, and no Job is lost, stuck or run twice.
target: kubernetes
steps:
  - submit: {runtime: 15s, as: witness}
  - wait: {job: witness, state: running}
  - kill: {nodes: {leader: schedulers}, as: old}
  - assert: {leader: changed, nodes: schedulers, timeout: 15s}
  - settle
  - start: old
checks: {double-run: true}
