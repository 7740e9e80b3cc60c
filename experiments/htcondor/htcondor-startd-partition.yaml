version: 1
description: A job cut off from its schedd for longer than its lease runs again, but never twice at once.
target: htcondor
# No other jobs: their claims would arrive late and be refused, which can strand one (a known bug).
workload: {rate: 0/s}
steps:
  - submit: {nodes: schedd-a, runtime: 30s, as: victim}
  - wait: {job: victim, state: running}
  - partition: {nodes: schedd-a, from: startd, for: 35s}
  - wait: {log: aborting job execution|claim lease expired, nodes: startd}
