# Fails with --set bugs=no-fencing
version: 1
description: A leader that slept through a takeover must not lead when it wakes.
target: reference
steps:
  - pause: {nodes: leader, as: old}
  - wait: {leader: changed}
  - resume: old
  - sleep: 2s
