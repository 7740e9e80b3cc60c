version: 1
description: Slurm acknowledges a job before saving it, so killing the primary loses the newest jobs.
tags: [known-bug]
target: slurm
workload: {rate: 0/s}
steps:
  # Slurm saves at most once in 5 s. After a rest it saves the first job at once, and no other.
  - sleep: 10s
  - repeat:
      times: 4
      steps:
        - sleep: 700ms
        - submit: {runtime: 5s}
  - kill: leader
  - wait: {leader: changed}
waivers: ../../targets/slurm/waivers.yaml
# The backup may launch the saved job a second time. If its node refuses, Slurm holds the job and
# drains the node.
expect: {fail: [lost-job], may_fail: [id-reuse, double-run, progress, recovery]}
