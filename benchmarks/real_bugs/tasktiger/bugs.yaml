install:
  tool: pip
  packages: ["tasktiger==${release}", redis==4.6.0, structlog==26.1.0, setproctitle==1.3.7]
servers: [redis-server]
bugs:
  - name: tasktiger-323
    report: https://github.com/closeio/tasktiger/pull/323
    summary: A task that is safe to repeat is not retried when the process that runs it is killed.
    buggy: 0.18.2
    fixed: 0.19.0
    experiment: killed-child.yaml
    group: fresh
    symptom: "delivery on *"
    first_sight: caught
