version: 1
description: A worker that was taken for dead, and then finishes its jobs, runs later ones too.
target: .
workload: {rate: 0/s}
steps:
  - kill: worker-2
  # These fill its threads and its prefetch, so it next fetches after an acknowledgement.
  - submit: {count: 4, runtime: 1500ms, as: early}
  - wait: {job: early, state: running, at_least: 4}
  - pause: worker-1
  - sleep: 9s
  # A submit may queue a dead worker's messages again.
  - submit: {count: 12, runtime: 250ms}
  - resume: worker-1
  - sleep: 8s
