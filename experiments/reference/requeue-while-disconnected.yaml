# Fails with --set bugs=stale-resync
version: 1
description: A scheduler that was cut off must adopt the controller's requeue.
tags: [ci]
target: reference
steps:
  - submit: {runtime: 5s, as: victim}
  - wait: {job: victim, state: running}
  - sleep: 500ms
  - partition: {nodes: {running: victim}, from: controllers}
  - wait: {job: victim, state: pending}
  - heal
