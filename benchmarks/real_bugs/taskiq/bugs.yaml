install:
  tool: pip
  packages: ["taskiq-redis==${release}", taskiq==0.12.1]
servers: [redis-server]
bugs:
  - name: taskiq-redis-82
    report: https://github.com/taskiq-python/taskiq-redis/pull/82
    summary: A message that a dead worker did not acknowledge is never delivered again.
    buggy: 1.0.5
    fixed: 1.0.6
    experiment: unacknowledged.yaml
    group: fresh
    symptom: "stuck-running on *"
    first_sight: caught
  - name: taskiq-redis-107
    report: https://github.com/taskiq-python/taskiq-redis/pull/107
    summary: A worker that dies while it reclaims messages keeps the lock, so none is reclaimed again.
    buggy: 1.2.1
    fixed: 1.2.2
    experiment: killed-while-reclaiming.yaml
    group: fresh
    symptom: "stuck-running on *"
    first_sight: caught
