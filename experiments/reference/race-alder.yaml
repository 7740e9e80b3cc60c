# Fails with --set bugs=race-alder
version: 1
description: Jobs that were lost with their machine must run again, whoever leads.
target: reference
steps:
  # A busy machine can deliver the fault too late, so the window is tried three times.
  - repeat:
      times: 3
      steps:
        - submit: {runtime: 3s, as: victim}
        - wait: {job: victim, state: running}
        - kill: {nodes: scheduler}
        - wait: {log: "is down; requeued", nodes: controllers}
        - kill: {nodes: leader}
        - wait: {leader: changed}
        - start: all
        - sleep: 1s
