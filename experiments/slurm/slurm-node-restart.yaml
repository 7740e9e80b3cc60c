version: 1
description: A job that dies with its node within 15 s of its start stays RUNNING once the node is back.
tags: [known-bug]
target: slurm
workload: {rate: 0/s}
steps:
  - submit: {runtime: 20s, as: victim}
  - wait: {job: victim, state: running}
  - sleep: 1s
  # Back before SlurmdTimeout, and while Slurm still gives the job time to start.
  - kill: {nodes: {running: victim}, for: 2s}
expect: {fail: [stuck-running]}
