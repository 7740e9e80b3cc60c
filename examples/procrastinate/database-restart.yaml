version: 1
description: Work goes on after the database restarts.
target: target.yaml
params: {retry_stalled: "yes"}
delivery: at-least-once
steps:
  - sleep: 3s
  - restart: db
  - sleep: 5s
