version: 1
description: A hold must reach the job's own schedd. With route=machine our client sends it to another.
target: htcondor
workload: {rate: 0/s}
steps:
  - submit: {nodes: schedd-a, runtime: 15s, as: on-a}
  - submit: {nodes: schedd-b, runtime: 15s, as: on-b}
  - wait: {state: running, at_least: 2}
  - do: {operation: hold, job: on-a}
  - do: {operation: hold, job: on-b}
