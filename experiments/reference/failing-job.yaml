# Fails with --set bugs=double-free
version: 1
description: A job that fails for good must not upset the slot accounting.
target: reference
steps:
  - submit: {runtime: 500ms, fail: true, as: victim}
  - wait: {job: victim, state: failed}
