# Airflow on PostgreSQL. Each of the two schedulers runs its tasks itself, with the LocalExecutor.
x-image: &image
  image: schedchaos/airflow
  build:
    context: .
    network: "${SCHEDCHAOS_BUILD_NETWORK:-${SCHEDCHAOS_BOOKWORM_IMAGE:+host}}"
    args:
      BASE: "${SCHEDCHAOS_BOOKWORM_IMAGE:-debian:bookworm-slim}"
      PACKAGES: "${SCHEDCHAOS_AIRFLOW_IMAGE:-python:3.11-slim-bookworm}"

x-airflow: &airflow
  <<: *image
  entrypoint: [python3, -m, airflow]
  init: true
  # Compose hands containers the proxy in ~/.docker/config.json, which cannot reach a peer.
  environment: {SABOTAGE: "${SABOTAGE:-none}", NO_PROXY: "*", no_proxy: "*"}
  depends_on: {db: {condition: service_healthy}}

x-scheduler: &scheduler
  <<: *airflow
  command: [scheduler, --skip-serve-logs]
  # A task that cannot reach the API server at its start fails.
  depends_on: {api: {condition: service_healthy}}

services:
  db:
    <<: *image
    command: [postgres, -c, "listen_addresses=*"]
    stop_signal: SIGINT  # PostgreSQL's fast shutdown
    healthcheck: {test: [CMD, pg_isready], interval: 1s, retries: 60}
  api:
    <<: *airflow
    command: [api-server]
    healthcheck: {test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/8080"], interval: 1s, retries: 180}
  processor: {<<: *airflow, command: [dag-processor]}
  scheduler1: {<<: *scheduler, hostname: scheduler1}
  scheduler2: {<<: *scheduler, hostname: scheduler2}

networks:
  default:
    internal: true
