version: 1
description: A backup that takes over loses its main scheduler thread. Fixed in Slurm 23.02.4.
tags: [known-bug]
target: slurm
workload: {rate: 0/s}
steps:
  - do: takeover
  - wait: {leader: changed}
expect: {fail: [vanished-task]}
