version: 1
description: >-
  A job whose evaluation went to a follower that then died waits a minute, on a cluster that has
  a leader and room.
tags: [known-bug]
target: nomad
workload: {rate: 0/s}
steps:
  # Its workers' requests for an evaluation stay open at the leader for half a second.
  - pause: {nodes: follower, as: silent}
  - submit: {count: 12, runtime: 1s}
  - kill: silent
checks:
  progress: {grace: 30s}              # the usual grace; the target allows for this wait
expect: {fail: [progress], tries: 3}
