version: 1
description: Random overlapping faults of every kind that both runtimes can make.
tags: [nightly]
target: reference
soak:
  duration: 8h
  round: 20s
  every: 1s..4s
  at_once: 2
  faults:
    - {partition: {nodes: any, for: 1s..6s}, weight: 2}
    - {partition: {nodes: any, mode: reset, for: 1s..6s}}
    - {partition: {nodes: any, direction: out, for: 1s..6s}}
    - {partition: {nodes: leader, from: scheduler, for: 1s..6s}}
    - {latency: {nodes: any, delay: 50ms..600ms, jitter: 50ms, for: 2s..6s}}
    - {bandwidth: {nodes: any, rate: 4KB/s, for: 2s..6s}}
    - {kill: {nodes: leader, for: 1s..6s}, weight: 3}
    - {kill: {nodes: any, for: 1s..6s}}
    - {stop: {nodes: any, for: 1s..6s}}
    - {restart: {nodes: any}}
    - {pause: {nodes: leader, for: 500ms..5s}, weight: 2}
    - {pause: {nodes: any, for: 500ms..5s}}
    - {do: restart-services, weight: 2}
