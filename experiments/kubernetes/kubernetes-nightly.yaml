version: 1
description: Random faults on the Kubernetes control plane and its nodes, all night.
tags: [nightly]
target: kubernetes
workload: {kinds: {plain: 40, cron: 1}}   # a settle may wait a minute for a CronJob's tick
soak:
  duration: 8h
  round: 1m
  every: 4s..12s
  at_once: 2
  faults:
    - {partition: {nodes: any, for: 1s..15s}, weight: 3}
    - {kill: {nodes: {leader: managers}, for: 1s..15s}}
    - {kill: {nodes: {leader: schedulers}, for: 1s..15s}}
    - {kill: {nodes: any, for: 1s..15s}}
    - {pause: {nodes: any, for: 1s..10s}}
