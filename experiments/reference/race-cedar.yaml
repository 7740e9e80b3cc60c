# Fails with --set bugs=race-cedar
version: 1
description: A machine that stops just after it has rejoined must keep all its slots.
target: reference
workload: {rate: 1/s}  # a busy machine is not probed
steps:
  # A busy machine can deliver the fault too late, so the window is tried three times.
  - repeat:
      times: 3
      steps:
        - partition: {nodes: scheduler, from: controllers, mode: reset, direction: out}
        - wait: {worker: down}
        - heal
        - wait: {log: testing scheduler with, nodes: controllers}
        - stop: {nodes: scheduler, for: 1s}
        - settle
