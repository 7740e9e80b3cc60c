# Fails with --set bugs=unsynced-ack
version: 1
description: A leader that cannot sync its journal must acknowledge nothing. Compose only.
target: reference
steps:
  - sleep: 1s
  - disk-error: {nodes: leader, for: 3s}
