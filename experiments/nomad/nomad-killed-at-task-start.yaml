version: 1
description: A client that died as it started a task runs it when it is back, without asking a server.
tags: [known-bug]
target: nomad
workload: {rate: 0/s}
steps:
  - submit: {runtime: 35s, as: victim}
  - wait: {log: "raw_exec: starting task", nodes: clients, as: host}
  - kill: host
  - wait: {job: victim, state: running}
  # Or a server would tell it to stop the task within a second.
  - partition: host
  - start
  - sleep: 18s                       # it tries the servers for 10 s as it starts
  - heal
expect: {fail: [double-run]}
