version: 1
description: A primary that wakes after the takeover still acts as primary, and the backup exits.
tags: [known-bug]
target: slurm
workload: {rate: 0/s}
steps:
  # It is saved as running, and ends during the pause: the primary wakes with something to save.
  - submit: {runtime: 10s, as: early}
  - wait: {job: early, state: running}
  - sleep: 6s
  - pause: {nodes: leader, as: old}
  - wait: {leader: changed}
  - submit: {runtime: 5s}
  # The backup tells the primary's write from its own by a time stamp in whole seconds.
  - sleep: 1500ms
  - resume: old
expect: {fail: [crash], may_fail: [single-leader, log, lost-job, id-reuse, state-regression]}
