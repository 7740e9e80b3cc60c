# This takes over an hour in true time. Run it with --speed 20.
version: 1
description: With Celery's stock timers, the task of a dead worker comes back after an hour.
target: celery
params: {acks_late: "yes", reject_on_worker_lost: "yes"}
workload: {rate: 0/s}
checks:
  stuck-running: {grace: 65m}
  progress: {grace: 65m}
steps:
  - submit: {runtime: 1m, as: job}
  - wait: {job: job, state: running}
  - kill: {nodes: {running: job}, for: 1s}
  - wait: {job: job, state: succeeded, timeout: 70m}
