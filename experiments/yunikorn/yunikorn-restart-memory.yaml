version: 1
description: A stopped core that has completed an application is never freed, which costs 32 MB a restart.
tags: [known-bug]
target: yunikorn
workload: {rate: 0/s}
steps:
  # Each settle completes one job.
  - repeat: {times: 6, steps: [{do: restart-services}, settle]}
checks:
  growth: {metrics: [go_memstats_heap_alloc_bytes]}   # resident memory follows only later
  vanished-task: false                # yunikorn-quiet-restart's bug
  leak: false                         # yunikorn-repeated-restart's
expect: {fail: [growth]}
