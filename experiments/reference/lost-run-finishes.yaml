# Fails with --set bugs=final-loss
version: 1
description: A job that died with its machine must be run again.
target: reference
workload: {rate: 0/s}
steps:
  - submit: {runtime: 2s, as: victim}
  - wait: {job: victim, state: running}
  - sleep: 500ms
  - kill: {nodes: {running: victim}, for: 500ms}
