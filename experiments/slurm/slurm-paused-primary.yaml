version: 1
description: A primary that wakes after the takeover still acts as primary, and the backup exits.
tags: [known-bug]
target: slurm
workload: {rate: 0/s}
steps:
  # Lets Slurm save the jobs so far, so that the backup does not run them again.
  - sleep: 5s
  - pause: {nodes: leader, as: old}
  - wait: {leader: changed}
  - submit: {runtime: 5s}
  # The backup tells the primary's write from its own by a time stamp in whole seconds.
  - sleep: 1500ms
  - resume: old
expect: {fail: [crash], may_fail: [single-leader, log, lost-job, id-reuse]}
