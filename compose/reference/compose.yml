x-node: &node
  image: schedchaos/reference
  build:
    context: ../../targets/reference
    dockerfile: ../../compose/reference/Dockerfile
    network: "${SCHEDCHAOS_BUILD_NETWORK:-${SCHEDCHAOS_BOOKWORM_IMAGE:+host}}"
    args:
      BASE: ${SCHEDCHAOS_BOOKWORM_IMAGE:-debian:bookworm-slim}
  init: true
  environment:
    BUGS: ${BUGS:-}
    SYNC: "1"

services:
  controller:
    <<: *node
    command: >-
      controller --first --rpc 0.0.0.0:7000 --api 0.0.0.0:8080
      --state /state --scheduler scheduler:7000
    volumes: [state:/state]
  backup:
    <<: *node
    command: >-
      controller --rpc 0.0.0.0:7000 --api 0.0.0.0:8080
      --state /state --scheduler scheduler:7000
    volumes: [state:/state]
  scheduler:
    <<: *node
    command: >-
      scheduler --slots ${SLOTS:-32} --rpc 0.0.0.0:7000 --api 0.0.0.0:8080
      --controllers controller:7000 backup:7000

networks:
  default:
    internal: true

volumes:
  state:
