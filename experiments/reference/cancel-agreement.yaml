# Fails with --set bugs=own-verdict
version: 1
description: All nodes must agree on how a cancelled job ended.
target: reference
steps:
  - submit: {runtime: 60s, as: victim}
  - wait: {job: victim, state: running}
  - sleep: 500ms
  - do: {operation: cancel, job: victim}
  - sleep: 5s
