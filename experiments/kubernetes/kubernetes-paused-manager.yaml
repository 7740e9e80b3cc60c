version: 1
description: A controller manager that wakes after it has lost its lease must do no harm.
target: kubernetes
steps:
  - submit: {runtime: 25s, as: witness}
  - wait: {job: witness, state: running}
  - pause: {nodes: {leader: managers}}
  - wait: {leader: changed, nodes: managers}
  - sleep: 3s
  - resume
