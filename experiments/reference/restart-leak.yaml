# Fails with --set bugs=parked-notify
version: 1
description: Restarting the scheduler's services under load must leave no thread behind.
tags: [ci]
target: reference
steps:
  # A restart meets a waiting allocator 43% of the time, so 14 miss it once in 2,600 tries.
  - repeat:
      times: 2
      steps:
        - sleep: 500ms
        - repeat:
            times: 14
            steps:
              - sleep: 150ms..400ms
              - do: restart-services
        - settle
