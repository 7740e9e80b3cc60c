version: 1
description: After a minute without the API server, a standby scheduler is slow to see new pods, but does.
target: kubernetes
steps:
  - kill: {nodes: {leader: schedulers}, as: old}
  - kill: api
  - sleep: 1m
  - start: api
  - settle
  - start: old
