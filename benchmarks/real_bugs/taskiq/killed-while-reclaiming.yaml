version: 1
description: Jobs are delivered a third time if the worker that reclaimed them dies too.
target: .
workload: {rate: 0/s}
steps:
  - submit: {count: 4, runtime: 3s}
  - wait: {state: running, at_least: 4}
  - kill: {nodes: workers, for: 1s}
  # A worker holds the lock until it has a free slot for each message that it reclaimed.
  - wait: {retries: 1}
  - sleep: 500ms
  - kill: {nodes: workers, for: 1s}
