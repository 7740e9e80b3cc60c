version: 1
description: Work goes on after the database restarts.
target: target.yaml
params: {retry_stalled: "yes"}
steps:
  - sleep: 3s
  - restart: db
  - sleep: 5s
