# Fails with --set bugs=early-ack
version: 1
description: A job that was acknowledged but not yet dispatched must survive a takeover.
target: reference
steps:
  - partition: {nodes: scheduler, from: controllers}
  - submit: {count: 3, runtime: 1s}
  - kill: {nodes: leader}
  - wait: {leader: changed}
  - heal
