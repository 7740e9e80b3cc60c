version: 1
description: Random faults on HTCondor's daemons and network, all night.
tags: [nightly]
target: htcondor
soak:
  duration: 8h
  round: 1m
  every: 4s..15s
  at_once: 2
  faults:
    - {partition: {nodes: any, for: 1s..40s}, weight: 3}
    - {kill: {nodes: {any: schedds}, for: 1s..30s}, weight: 2}
    - {kill: {nodes: any, for: 1s..15s}}
    - {restart: any}
    - {pause: {nodes: any, for: 1s..15s}}
