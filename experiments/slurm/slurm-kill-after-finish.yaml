version: 1
description: Slurm acknowledges a job's end before saving it, so the backup shows the job running.
tags: [known-bug]
target: slurm
workload: {rate: 0/s}
steps:
  # Slurm saves at most once in 5 s: the first job's end at once, and the second's too late.
  - submit: {runtime: 12s}
  - submit: {runtime: 13s, as: victim}
  - wait: {job: victim, state: succeeded}
  - kill: leader
  - wait: {leader: changed}
waivers: ../../targets/slurm/waivers.yaml
expect:
  fail: [state-regression, stuck-running]
  # The first job may be saved while it is completing, and the backup then never frees its node.
  may_fail: [completing-leftovers, progress, lost-job]
  tries: 6
