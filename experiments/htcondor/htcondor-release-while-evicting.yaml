version: 1
description: A job released while its hold is still evicting it stays idle in an empty pool.
tags: [known-bug]
target: htcondor
workload: {rate: 0/s}
steps:
  - submit: {nodes: schedd-a, runtime: 15s, as: victim}
  - wait: {log: About to exec, nodes: startd}
  # Makes the eviction slow, as a busy node does.
  - pause: startd
  - do: {operation: hold, job: victim}
  - wait: {job: victim, state: held}
  - do: {operation: release, job: victim}
  # The schedd leaves out a job that still has a shadow, and does not look again when that exits.
  - wait: {log: Rebuilt prioritized runnable job list, nodes: schedd-a}
  - resume: startd
  # Any new job on this schedd would end the wait, and a settle submits one.
  - sleep: 70s
expect: {fail: [progress], tries: 3}
