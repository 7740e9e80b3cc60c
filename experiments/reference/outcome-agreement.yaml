# Fails with --set bugs=own-verdict
version: 1
description: All nodes must agree on how a job ended.
target: reference
steps:
  - submit: {runtime: 500ms, fail: true, as: victim}
  - wait: {job: victim, state: failed}
