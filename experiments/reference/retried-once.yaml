# Fails with --set bugs=extra-retry
version: 1
description: A job that keeps failing gets two tries, and no more.
target: reference
workload: {rate: 0/s}
steps:
  - submit: {runtime: 500ms, fail: true, as: victim}
  - wait: {job: victim, state: failed}
