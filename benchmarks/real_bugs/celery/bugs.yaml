# A release here is one of kombu, Celery's messaging library.
install:
  tool: pip
  packages: ["kombu==${release}", celery==5.4.0, redis==5.0.8]
servers: [redis-server]
bugs:
  - name: celery-8030
    report: https://github.com/celery/celery/issues/8030
    summary: A worker that has reconnected to Redis takes no more tasks.
    buggy: 5.3.7
    fixed: 5.4.0
    experiment: deaf-after-reconnect.yaml
    group: fresh
    symptom: "progress on *"
    first_sight: caught
