version: 1
description: An idle worker outlives a restart of Redis.
target: unsupervised.yaml
workload: {rate: 0/s}
steps:
  - sleep: 1s
  - kill: {nodes: redis, for: 2s}
