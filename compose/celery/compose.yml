# Celery with two prefork workers, beat and a producer. Results are kept in a Redis of their own.
x-build: &build
  context: .
  network: "${SCHEDCHAOS_BUILD_NETWORK:-${SCHEDCHAOS_BOOKWORM_IMAGE:+host}}"
  args:
    BASE: "${SCHEDCHAOS_BOOKWORM_IMAGE:-debian:bookworm-slim}"
    PACKAGES: "${SCHEDCHAOS_CELERY_IMAGE:-python:3.11-slim-bookworm}"

x-store: &store
  environment: {APPENDONLY: "${APPENDONLY:-no}"}

x-app: &app
  build: {<<: *build, target: app}
  init: true
  restart: always
  environment:
    BROKER: ${BROKER:-redis}
    ACKS_LATE: ${ACKS_LATE:-no}
    REJECT_ON_WORKER_LOST: ${REJECT_ON_WORKER_LOST:-no}
    PREFETCH_MULTIPLIER: ${PREFETCH_MULTIPLIER:-4}
    TRACK_STARTED: ${TRACK_STARTED:-no}
    RETRY_RESULTS: ${RETRY_RESULTS:-no}
    VISIBILITY_TIMEOUT: ${VISIBILITY_TIMEOUT:-3600}
    RESTORE_EVERY: ${RESTORE_EVERY:-100}
    CONFIRM_PUBLISH: ${CONFIRM_PUBLISH:-no}
  depends_on:
    broker: {condition: service_healthy}
    results: {condition: service_healthy}

services:
  broker: {<<: *store, build: {<<: *build, target: "${BROKER:-redis}"}}
  results: {<<: *store, build: {<<: *build, target: redis}}
  worker:
    <<: *app
    command: [python3, -m, celery, --app, celery_app, worker, --concurrency, "4", --loglevel, INFO]
    deploy: {replicas: 2}
  beat: {<<: *app, command: [python3, -m, celery, --app, celery_app, beat, --loglevel, INFO]}
  producer: {<<: *app, command: [python3, -m, producer]}

networks:
  default: {internal: true}
