version: 1
description: The standby controller manager takes over, and no Job is lost, stuck or run twice.
target: kubernetes
steps:
  - submit: {runtime: 15s, as: witness}
  - wait: {job: witness, state: running}
  - kill: {nodes: {leader: managers}, as: old}
  - assert: {leader: changed, nodes: managers, timeout: 15s}
  - settle
  - start: old
checks: {double-run: true}
