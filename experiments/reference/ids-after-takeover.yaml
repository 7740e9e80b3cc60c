# Fails with --set bugs=stale-counter
version: 1
description: A new leader must not give out the ids of the old one.
target: reference
steps:
  - submit: {count: 3, runtime: 1s}
  - kill: {nodes: leader}
  - wait: {leader: changed}
  - submit: {count: 3, runtime: 1s}
