version: 1
description: Random faults on Airflow's schedulers, its API server and its database, all night.
tags: [nightly]
target: airflow
soak:
  duration: 8h
  round: 1m
  every: 8s..20s
  faults:
    - {kill: {nodes: {any: schedulers}, for: 1s..25s}, weight: 2}
    - {partition: {nodes: {any: schedulers}, for: 1s..25s}, weight: 2}
    - {pause: {nodes: any, for: 1s..15s}}
    - {restart: any}
