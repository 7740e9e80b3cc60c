install:
  tool: go
  packages: ["github.com/hibiken/asynq@v${release}"]
servers: [redis-server]
bugs:
  - name: asynq-334
    report: https://github.com/hibiken/asynq/issues/334
    summary: A dead worker's task stays active until its timeout, which is 30 minutes by default.
    buggy: 0.21.0
    fixed: 0.22.0
    experiment: orphaned-task.yaml
    group: fresh
    symptom: "stuck-running on *"
    first_sight: caught
