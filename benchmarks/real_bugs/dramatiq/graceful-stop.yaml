version: 1
description: A job is not given to a second worker while its own finishes it in a graceful stop.
target: .
workload: {rate: 0/s}
steps:
  - submit: {runtime: 16s, as: job}
  - wait: {job: job, state: running}
  - stop: {nodes: {running: job}, timeout: 30s}
