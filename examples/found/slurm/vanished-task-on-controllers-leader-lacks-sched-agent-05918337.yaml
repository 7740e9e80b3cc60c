# Hit rate and 95% interval (compose): 6/6, 100%, 61-100%.
version: 1
description: 'Shrunk from hunt-slurm. Shows vanished-task on controllers: leader lacks sched_agent'
target: slurm
steps:
  - sleep: 2s
  - do: takeover
