version: 1
description: A job that is to run however another ends runs when that one dies with its worker.
target: .
workload: {rate: 0/s}
steps:
  - submit: {kind: with-cleanup, runtime: 3s, as: job}
  - wait: {job: job.work, state: running}
  - kill: {nodes: {running: job.work}, for: 2s}
