# Fails with --set bugs=agent-exit
version: 1
description: A controller that stalls in the middle of a takeover must still finish jobs.
tags: [ci]
target: reference
steps:
  # The window is 257 ms wide, and the pause stretches it over the agent's next wake.
  # A busy machine can deliver the pause too late, so it is tried twice.
  - repeat:
      times: 2
      steps:
        - kill: {nodes: leader, as: old}
        - wait: {log: taking over as primary, nodes: controllers}
        - pause: {nodes: controllers, for: 2100ms}
        - settle
        - start: old
        - sleep: 1s
