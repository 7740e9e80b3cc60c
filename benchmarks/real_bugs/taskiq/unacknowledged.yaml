version: 1
description: A job whose worker dies is delivered again.
target: .
workload: {rate: 0/s}
steps:
  - submit: {runtime: 3s, as: job}
  - wait: {job: job, state: running}
  - sleep: 500ms
  - kill: {nodes: {running: job}, for: 1s}
