version: 1
description: A primary that wakes after the takeover still acts as primary, and the backup exits.
tags: [known-bug]
target: slurm
workload: {rate: 0/s}
steps:
  - pause: {nodes: leader, as: old}
  - wait: {leader: changed}
  - submit: {runtime: 5s}
  - resume: old
expect: {fail: [crash], may_fail: [single-leader, log, lost-job, id-reuse]}
