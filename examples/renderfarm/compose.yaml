x-farm: &farm
  build:
    context: .
    network: "${SCHEDCHAOS_BUILD_NETWORK:-${SCHEDCHAOS_BOOKWORM_IMAGE:+host}}"
    args:
      BASE: ${SCHEDCHAOS_BOOKWORM_IMAGE:-debian:bookworm-slim}
  init: true
  restart: always

services:
  manager:
    <<: *farm
    command: [manager, "0.0.0.0:8000", /data]
    ports: ["127.0.0.1:8000:8000"]
    volumes: [data:/data]
  worker:
    <<: *farm
    command: [worker, "0.0.0.0:8001", "manager:8000"]
    expose: [8001]
    environment:
      RESEND: ${RESEND:-no}

volumes:
  data:
