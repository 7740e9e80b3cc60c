# Fails with --set bugs=ignored-cancel
version: 1
description: A cancel that is accepted must end a running job.
target: reference
workload: {ops: {cancel: 80%}}
steps:
  - sleep: 4s
