version: 1
description: Workers take tasks again after each restart of Redis.
target: .
workload: {rate: 2/s, runtime: 100ms}
steps:
  - repeat:
      times: 3
      steps:
        - restart: {nodes: redis, for: 3s}
        - sleep: 10s
