version: 1
description: Slurm acknowledges a job before saving it, so killing the primary loses the newest jobs.
tags: [known-bug]
target: slurm
workload: {rate: 0/s}
steps:
  - repeat:
      times: 4
      steps:
        - sleep: 700ms
        - submit: {runtime: 5s}
  - kill: leader
  - wait: {leader: changed}
expect: {fail: [lost-job], may_fail: [id-reuse, double-run]}
