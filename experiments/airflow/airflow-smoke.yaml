# Fails with --set sabotage=downstream
version: 1
description: A workflow and a periodic DAG go on while the DAG processor is restarted.
tags: [smoke]
target: airflow
steps:
  - submit: {kind: pipeline, runtime: 1s, as: flow}
  - wait: {job: flow.extract, state: succeeded, timeout: 60s}
  - kill: {nodes: processor, for: 3s}
checks: {order: true, schedule: true}
