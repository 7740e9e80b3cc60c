# Fails with --set bugs=forward-scan
version: 1
description: A released job must not wait while later ones start.
target: reference
workload: {runtime: 500ms, ops: {}}
steps:
  - submit: {runtime: 60s, as: victim}
  - do: {operation: hold, job: victim}
  - wait: {job: victim, state: held}
  - submit: {count: 4, as: later}
  - wait: {job: later, state: succeeded}
  - do: {operation: release, job: victim}
  - sleep: 9s
  # The settle then finds nothing waiting, so the wait must be noticed while other jobs flow.
  - do: {operation: cancel, job: victim}
