# Passes with --set retry_stalled=yes
version: 1
description: The job of a worker that dies must not stay `doing`.
target: target.yaml
delivery: at-least-once  # what we ask for, and get only with retry_stalled
steps:
  - submit: {runtime: 5s, as: victim}
  - wait: {job: victim, state: running}
  - sleep: 1s
  - kill: {nodes: {running: victim}, for: 2s}
