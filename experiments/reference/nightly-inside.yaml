version: 1
description: Random faults on processes, packets, disks and clocks. Compose only.
tags: [nightly]
target: reference
soak:
  duration: 8h
  round: 20s
  every: 1s..4s
  at_once: 2
  faults:
    - {kill: {nodes: any, process: python3, for: 1s..6s}}
    - {kill: {nodes: scheduler, process: job, for: 1s}}
    - {pause: {nodes: any, process: python3, for: 500ms..5s}}
    - {signal: {nodes: any, process: python3, name: TERM}, weight: 0.3}
    - {restart: {nodes: any, for: 1s..4s}}
    - {loss: {nodes: any, share: 30%, for: 2s..6s}}
    - {clock: {nodes: any, offset: +30s, for: 2s..6s}}
    - {clock: {nodes: any, offset: -1h, for: 2s..6s}}
    - {disk-slow: {nodes: leader, delay: 100ms..2s, for: 2s..6s}}
    - {disk-error: {nodes: leader, for: 1s..4s}}
    - {exec: {nodes: controllers, command: [sync, /state]}, weight: 0.3}
