version: 1
description: Slurm requeues the job of a node that is only cut off, so two copies run at once.
tags: [known-bug]
target: slurm
workload: {rate: 0/s}
steps:
  - submit: {runtime: 60s, as: victim}
  - wait: {job: victim, state: running}
  - partition: {nodes: {running: victim}, from: controllers}
  - wait: {job: victim, state: pending}
  - wait: {job: victim, state: running}
  - sleep: 3s
expect: {fail: [double-run]}
