# Hit rate and 95% interval (compose): 6/6, 100%, 61-100%.
# Also shows stuck-running on controllers: running, but the ledger shows no start
# Also shows growth on controllers: memory keeps rising
version: 1
description: 'Shrunk from hunt-slurm. Shows stuck-running on controllers: running, but the ledger says
  it is over'
target: slurm
steps:
  - repeat:
      times: 5
      steps:
        - sleep: 2s
        - kill: {nodes: {any: workers}, for: 9.3s}
        - settle
