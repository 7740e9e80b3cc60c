version: 1
description: One cut and one failover under the default workload.
target: reference
steps:
  - sleep: 1s
  - partition: {nodes: scheduler, for: 1s}
  - kill: {nodes: leader, as: old}
  - wait: {leader: changed}
  - start: old
