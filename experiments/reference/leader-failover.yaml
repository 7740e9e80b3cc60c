# Fails with --set bugs=standby-renews
version: 1
description: With the leader dead, the other controller must take over and run jobs.
target: reference
checks:
  recovery-time: {leader: 5s}
steps:
  - kill: {nodes: leader}
