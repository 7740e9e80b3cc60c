# The YuniKorn core, embedded in the resource manager under rm/.
services:
  core:
    image: schedchaos/yunikorn
    build:
      context: .
      network: "${SCHEDCHAOS_BUILD_NETWORK:-${SCHEDCHAOS_BOOKWORM_IMAGE:+host}}"
      args:
        BASE: "${SCHEDCHAOS_BOOKWORM_IMAGE:-debian:bookworm-slim}"
        GO: "${SCHEDCHAOS_GO_IMAGE:-golang:1.26-bookworm}"
    command: [-completing, "${COMPLETING:-1s}"]
    hostname: core
    init: true

networks:
  default:
    internal: true
