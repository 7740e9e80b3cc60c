version: 1
description: Random pauses, load, worker replacements and a rare kill, all night.
tags: [nightly]
target: yunikorn
soak:
  duration: 8h
  round: 1m
  every: 2s..8s
  at_once: 2
  # No restart-services: each one leaks memory and goroutines, which would hide any other leak.
  faults:
    - {do: churn, weight: 8}
    - {do: replace-worker, weight: 8}
    - {do: slow-callback, weight: 4}
    - {pause: {nodes: core, for: 1s..5s}, weight: 4}
    - {throttle: {nodes: core, cpus: 0.1, for: 2s..10s}, weight: 4}
    - {kill: {nodes: core, for: 1s..5s}}      # rare, because a leak shows only within one process
