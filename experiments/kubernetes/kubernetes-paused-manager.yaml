version: 1
description: A controller manager that wakes after it has lost its lease goes on acting for some seconds.
tags: [known-bug]
target: kubernetes
steps:
  - submit: {runtime: 25s, as: witness}
  - wait: {job: witness, state: running}
  - pause: {nodes: {leader: managers}}
  - wait: {leader: changed, nodes: managers}
  - sleep: 3s
  - resume
expect: {fail: [single-leader], may_fail: [double-run, continuity]}
