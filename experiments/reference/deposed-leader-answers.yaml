# Fails with --set bugs=held-lock
version: 1
description: A leader that was deposed must go on answering as a standby.
target: reference
steps:
  - pause: {nodes: leader, as: old}
  - wait: {leader: changed}
  - resume: old
  - sleep: 8s
