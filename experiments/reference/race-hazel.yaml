# Fails with --set bugs=race-hazel
version: 1
description: A machine that is cut off during a health check must get jobs again.
target: reference
steps:
  # A busy machine can deliver the fault too late, so the window is tried three times.
  - repeat:
      times: 3
      steps:
        # The wait counts lines from the step before it, and needs a fresh one.
        - sleep: 10ms
        - wait: {log: running health check, nodes: scheduler}
        # Time for the leader to hear of it.
        - sleep: 30ms
        - partition: {nodes: scheduler, from: controllers, for: 3s}
