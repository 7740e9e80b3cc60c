# Fails with --set bugs=standby-renews
version: 1
description: With the leader dead, the other controller must take over and run jobs.
target: reference
steps:
  - kill: {nodes: leader}
