version: 1
description: Stop the primary controller with jobs running; the backup must finish them.
target: slurm
steps:
  - submit: {count: 2, runtime: 25s, as: long}
  - wait: {job: long, state: running}
  - stop: leader
  - wait: {leader: changed}
waivers: ../../targets/slurm/waivers.yaml
