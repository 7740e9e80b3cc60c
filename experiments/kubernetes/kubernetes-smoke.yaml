version: 1
description: Jobs and a CronJob keep running while a node is cut off for a moment.
tags: [smoke]
target: kubernetes
steps:
  - submit: {kind: cron, runtime: 2s}
  - wait: {state: running, at_least: 2}
  - partition: {nodes: node1, for: 2s}
checks: {schedule: true}
