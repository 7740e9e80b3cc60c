version: 1
description: A worker that is cut off goes on with its job, so nobody else must start that job.
target: target.yaml
params: {retry_stalled: "yes"}
steps:
  - submit: {runtime: 15s, as: victim}
  - wait: {job: victim, state: running}
  - sleep: 1s
  - partition: {nodes: {running: victim}, for: 10s}
