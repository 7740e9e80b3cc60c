version: 1
name: everything
target: reference
params: {bugs: stale-resync}
workload: {rate: 2/s}
steps:
  - submit: {runtime: 5s, as: victim}
  - wait: {state: running, job: victim}
  - sleep: 500ms
  - partition: {nodes: {running: victim}, from: controllers}
  - wait: {state: pending, job: victim}
  - heal
soak:
  duration: 3s
  faults:
    - kill: {nodes: leader, for: 2s}
  round: 3s
  every: 500ms
waivers:
  - {match: leak*, reason: An example}
