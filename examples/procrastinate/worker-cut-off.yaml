version: 1
description: A worker that is cut off goes on with its job, so nobody else must start that job.
target: target.yaml
params: {retry_stalled: "yes"}
delivery: at-least-once
steps:
  - submit: {runtime: 15s, as: victim}
  - wait: {job: victim, state: running}
  - sleep: 1s
  - partition: {nodes: {running: victim}, for: 10s}
checks: {double-run: true}  # at-least-once alone would allow the overlap
