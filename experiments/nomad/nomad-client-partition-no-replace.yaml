version: 1
description: With `disconnect { replace = false }` a job on a client that is cut off runs once.
target: nomad
params: {replace: false, lost_after_ns: 120000000000}   # two minutes
workload: {rate: 0/s}
steps:
  - submit: {runtime: 20s, as: victim}
  - wait: {job: victim, state: running}
  - partition: {nodes: {running: victim}, as: host}
  - wait: {worker: down, nodes: host}
  - sleep: 6s
  - heal
checks:
  double-run: {at_most: 1}
