version: 1
description: A job that ended on a disconnected client stays running if the client dies as it reconnects.
tags: [known-bug]
target: nomad
params: {replace: false, lost_after_ns: 120000000000}   # two minutes
workload: {rate: 0/s}
steps:
  - submit: {runtime: 5s, as: victim}
  - wait: {job: victim, state: running}
  - partition: {nodes: {running: victim}, as: host}
  - wait: {worker: down, nodes: host}
  - sleep: 3s                        # the job ends meanwhile
  - heal
  - wait: {log: Client reconnected, nodes: host}
  - kill: host
  - start
expect: {fail: [stuck-running]}
