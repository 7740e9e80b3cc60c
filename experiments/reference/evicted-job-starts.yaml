# Fails with --set bugs=launch-loop
version: 1
description: A job that was evicted before it could start must run once it is released.
target: reference
workload: {rate: 0/s}
steps:
  # Reports arrive, but each answer comes too late: the job is placed and does not start.
  - latency: {nodes: scheduler, delay: 900ms}
  - submit: {runtime: 500ms, as: victim}
  - wait: {job: victim, state: running}
  - do: {operation: hold, job: victim}
  - wait: {job: victim, state: held}
  - sleep: 1s
  - heal
  - do: {operation: release, job: victim}
