version: 1
description: A task that is safe to repeat runs again when its process is killed, as for want of memory.
target: .
workload: {rate: 0/s}
steps:
  - submit: {runtime: 3s, as: job}
  - wait: {job: job, state: running}
  - sleep: 500ms
  - kill: {nodes: {running: job}, process: tiger-task, for: 1s}
