# Fails with --set bugs=sticky-down
version: 1
description: A machine that was cut off must be listed as up once it is back.
target: reference
workload: {rate: 0/s}
steps:
  - partition: {nodes: scheduler, from: controllers, mode: reset}
  - wait: {worker: down}
  - heal
