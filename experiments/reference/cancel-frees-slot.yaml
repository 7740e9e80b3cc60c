# Fails with --set bugs=kept-slot
version: 1
description: Cancelling a running job must free its slot.
target: reference
steps:
  - submit: {runtime: 60s, as: victim}
  - wait: {job: victim, state: running}
  - sleep: 500ms
  - do: {operation: cancel, job: victim}
  - sleep: 5s
