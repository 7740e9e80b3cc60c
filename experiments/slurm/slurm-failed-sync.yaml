version: 1
description: Slurm goes on acknowledging jobs while it cannot save them, and its backup never hears of them.
tags: [known-bug]
target: slurm
workload: {rate: 0/s}
steps:
  - sleep: 6s    # so that the first job's end is saved
  - disk-error: leader
  - submit: {count: 3, runtime: 40s}
  - sleep: 12s   # more than twice the time that Slurm takes to save a job
  - kill: leader
  - wait: {leader: changed}
waivers: ../../targets/slurm/waivers.yaml
expect: {fail: [lost-job], may_fail: [id-reuse, double-run, progress, recovery]}
