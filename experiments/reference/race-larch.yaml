# Fails with --set bugs=race-larch
version: 1
description: Services that restart just after a takeover must still start jobs.
target: reference
steps:
  # A busy machine can deliver the fault too late, so the window is tried three times.
  - repeat:
      times: 3
      steps:
        - kill: {nodes: leader, as: old}
        - wait: {log: renewing job credentials, nodes: scheduler}
        - do: restart-services
        - start: old
        - sleep: 1s
