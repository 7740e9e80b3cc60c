version: 1
description: A new leader takes over with no job lost or run twice, and nothing leaks.
target: nomad
steps:
  - submit: {runtime: 15s, as: witness}
  - wait: {job: witness, state: running}
  - kill: {nodes: leader, as: old}
  - wait: {leader: changed}
  - settle
  - start: old
  - sleep: 5s
  - settle
  - sleep: 5s                         # a third quiet point for the servers that stayed up
checks: {leak: true, double-run: true}
