# Fails with --set bugs=trusted-clock
version: 1
description: Jobs go on while the scheduler machine's clock is ahead.
target: reference
steps:
  - sleep: 1s
  - clock: {nodes: scheduler, offset: +2m}
  - settle
  - heal
