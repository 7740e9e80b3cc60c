# Fails with --set bugs=late-requeue
version: 1
description: A finished job must stay finished, also long after a takeover.
target: reference
workload: {rate: 0/s}
linger: 12s
steps:
  - submit: {runtime: 500ms, as: victim}
  - wait: {job: victim, state: succeeded}
  - kill: {nodes: leader, as: old}
  - wait: {leader: changed}
  - start: old
