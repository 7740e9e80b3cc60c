version: 1
description: A worker that gets SIGTERM exits once its job has ended.
target: .
workload: {rate: 0/s}
steps:
  - submit: {runtime: 3s, as: job}
  - wait: {job: job, state: running}
  - sleep: 500ms
  - signal: {nodes: {running: job}, name: TERM}
