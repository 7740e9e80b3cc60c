version: 1
description: Jobs keep finishing while a follower is cut off and comes back.
tags: [smoke]
target: nomad
steps:
  - submit: {kind: service}
  - submit: {kind: periodic, runtime: 6s}
  - wait: {state: running, at_least: 2}
  - partition: {nodes: follower, for: 3s}
