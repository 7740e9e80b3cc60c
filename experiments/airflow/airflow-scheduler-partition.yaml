version: 1
description: The task of a scheduler that is cut off is started again, while it still runs there.
tags: [known-bug]
target: airflow
workload: {rate: 0/s}
steps:
  - submit: {runtime: 45s, as: victim}
  - wait: {job: victim, state: running}
  - partition: {nodes: {running: victim}, for: 30s}
expect: {fail: [double-run]}
