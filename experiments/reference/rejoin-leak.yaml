# Fails with --set bugs=extra-link
version: 1
description: Rejoining again and again must leave no thread behind.
target: reference
workload: {rate: 0/s}
steps:
  - repeat:
      times: 4
      steps:
        - partition: {nodes: scheduler, from: controllers, mode: reset}
        - wait: {worker: down}
        - heal
        - wait: {worker: up}
        # No settle, but time for two dumps.
        - sleep: 2s
