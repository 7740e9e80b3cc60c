version: 1
description: Delayed jobs still run after restarts of Redis.
target: .
workload: {rate: 0/s}
steps:
  # Each restart ends the scheduler of one worker, and the other may then take over.
  - repeat:
      times: 2
      steps:
        - kill: {nodes: redis, for: 2s}
        - sleep: 10s
  - submit: {kind: delayed, runtime: 1s}
