x-image: &image
  build:
    context: .
    network: "${SCHEDCHAOS_BUILD_NETWORK:-${SCHEDCHAOS_BOOKWORM_IMAGE:+host}}"
    args:
      BASE: ${SCHEDCHAOS_BOOKWORM_IMAGE:-debian:bookworm-slim}
      PACKAGES: ${SCHEDCHAOS_PROCRASTINATE_IMAGE:-python:3.11-slim-bookworm}

services:
  db:
    <<: *image
    command: [postgres, -c, "listen_addresses=*"]
    stop_signal: SIGINT  # PostgreSQL's fast shutdown
    healthcheck: {test: [CMD, pg_isready], interval: 1s, retries: 60}
  schema:
    <<: *image
    command: [python3, -m, procrastinate, --app, tasks.app, schema, --apply]
    environment: {PGHOST: db}
    depends_on: {db: {condition: service_healthy}}
  worker:
    <<: *image
    command: [python3, tasks.py]
    environment: {PGHOST: db, RETRY_STALLED: "${RETRY_STALLED:-no}"}
    depends_on: {schema: {condition: service_completed_successfully}}
    deploy: {replicas: 2}
    init: true
    restart: always

networks:
  default: {internal: true}
