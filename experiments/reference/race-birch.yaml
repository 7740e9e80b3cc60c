# Fails with --set bugs=race-birch
version: 1
description: A leader that dies during a checkpoint must lose no job.
target: reference
steps:
  # A busy machine can deliver the fault too late, so the window is tried three times.
  - repeat:
      times: 3
      steps:
        # The wait counts lines from the step before it, and needs a fresh one.
        - sleep: 10ms
        - wait: {log: writing a checkpoint, nodes: controllers}
        - kill: {nodes: leader, for: 2s}
