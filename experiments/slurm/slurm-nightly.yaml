version: 1
description: Random faults on Slurm's controllers, nodes and network, all night.
tags: [nightly]
target: slurm
soak:
  duration: 8h
  round: 1m
  every: 4s..15s
  at_once: 2
  faults:
    - {partition: {nodes: any, for: 1s..25s}, weight: 3}
    - {kill: {nodes: leader, for: 1s..25s}}
    - {stop: {nodes: leader, for: 1s..25s}, weight: 2}
    - {kill: {nodes: {any: workers}, for: 1s..25s}}
    - {restart: any}
    - {pause: {nodes: any, for: 1s..15s}}
