version: 1
description: Slurm runs a mixed workload through a short cut between a node and its controllers.
tags: [smoke]
target: slurm
steps:
  - submit: {kind: array, runtime: 2s}
  - submit: {kind: chain, runtime: 2s}
  - wait: {state: running, at_least: 2}
  # Well under SlurmdTimeout, so the node keeps its jobs.
  - parallel:
      - - partition: {nodes: n1, from: controllers, for: 3s}
      - - sleep: 200ms
        - submit: {count: 2, runtime: 2s}  # so that the cut has traffic to meet
  - sleep: 3s
