version: 1
description: Random faults on servers and clients, with jobs that ask never to run twice at once.
tags: [nightly]
target: nomad
params: {replace: false, lost_after_ns: 120000000000}   # two minutes
soak:
  duration: 8h
  round: 1m
  every: 2s..8s
  at_once: 2
  faults:
    - {partition: {nodes: any, for: 1s..15s}, weight: 3}
    - {kill: {nodes: leader, for: 1s..15s}}
    - {kill: {nodes: {any: servers}, for: 1s..15s}}
    # Not `kill`, which may last through a settle: these jobs ask Nomad to wait for their client.
    - {restart: {nodes: {any: clients}, timeout: 0s, for: 1s..15s}}
    - {pause: {nodes: any, for: 1s..10s}}
    - {latency: {nodes: any, delay: 50ms..300ms, for: 5s..15s}}
checks:
  double-run: true
  # By design, a lost allocation's replacement counts afresh; nomad-lost-allocation shows it.
  lineage: {through_faults: false}
