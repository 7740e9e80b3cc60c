version: 1
description: Random restarts, pauses, load and worker replacements. Only the known bugs are waived.
tags: [nightly]
target: yunikorn
soak:
  duration: 8h
  round: 1m
  every: 2s..8s
  at_once: 2
  faults:
    - {do: churn, weight: 8}
    - {do: replace-worker, weight: 8}
    - {do: slow-callback, weight: 4}
    - {pause: {nodes: core, for: 1s..5s}, weight: 4}
    - {throttle: {nodes: core, cpus: 0.1, for: 2s..10s}, weight: 4}
    - {do: restart-services, weight: 4}
    - {kill: {nodes: core, for: 1s..5s}}      # rare, because a leak shows only within one process
waivers:
  - check: leak
    match: "*notifyRM*"
    reason: StopAll drops the RM proxy's queue; yunikorn-stop-leak shows it.
  - check: leak
    match: "*StartServiceWithPublisher*"
    reason: The event system stops only once; yunikorn-repeated-restart shows it.
  - check: growth
    match: "*memory keeps rising"
    reason: >-
      Stopped cores are not freed; yunikorn-restart-memory shows it. A young process also grows
      until its history of 100,000 events is full.
checks:
  # Without the event publisher, which any restart loses (yunikorn-quiet-restart). A waiver would
  # not do: a task that stays missing has the cluster rebuilt every round, which hides slow leaks.
  vanished-task:
    need:
      leader: ["*internalSchedule*", "*(*Scheduler).handleRMEvent*", "*(*RMProxy).handleRMEvents*"]
