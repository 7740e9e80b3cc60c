# Fails with --set bugs=assumed-done
version: 1
description: A job that died with its machine must not succeed without running again.
target: reference
workload: {rate: 0/s}
steps:
  - submit: {runtime: 3s, as: victim}
  - wait: {job: victim, state: running}
  - sleep: 500ms
  - kill: {nodes: {running: victim}, for: 500ms}
