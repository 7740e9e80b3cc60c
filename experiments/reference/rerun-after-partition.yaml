# Fails with --set bugs=orphaned-run
version: 1
description: A requeued job must not run beside its earlier attempt.
target: reference
steps:
  - submit: {runtime: 60s, as: victim}
  - wait: {job: victim, state: running}
  - sleep: 500ms
  - partition: {nodes: scheduler, from: controllers, mode: reset}
  - wait: {job: victim, state: pending}
  - heal
  - wait: {job: victim, state: running}
  - sleep: 2s
  - do: {operation: cancel, job: victim}
