# Fails with --set bugs=race-elm
version: 1
description: A leader that sleeps through a takeover must leave its successor's jobs alone.
target: reference
steps:
  # A busy machine can deliver the fault too late, so the window is tried three times.
  - repeat:
      times: 3
      steps:
        # The wait counts lines from the step before it, and needs a fresh one.
        - sleep: 10ms
        - wait: {log: auditing \d+ allocations, nodes: controllers}
        - pause: {nodes: leader, as: old}
        - wait: {leader: changed}
        - submit: {runtime: 3s, as: bystander}
        - wait: {job: bystander, state: running}
        - sleep: 1s
        - resume: old
