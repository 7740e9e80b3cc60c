version: 1
description: By default a job on a client that is cut off runs twice, and the API shows it once.
tags: [known-bug]
target: nomad
workload: {rate: 0/s}
steps:
  - submit: {runtime: 20s, as: victim}
  - wait: {job: victim, state: running}
  - partition: {nodes: {running: victim}, as: host}
  - wait: {worker: down, nodes: host}
  - sleep: 6s
  - heal
expect: {fail: [double-run]}
