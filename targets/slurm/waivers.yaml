# For experiments that fail over on their way to something else.
waivers:
  - check: vanished-task
    match: "*leader lacks sched_agent"
    reason: >-
      In Slurm 22.05 a backup loses its main scheduler thread, and backfill starts the jobs.
      slurm-backup-loses-thread shows it. Fixed in 23.02.4.
    ticket: SchedMD bug 17032
