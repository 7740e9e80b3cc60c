# Include from .gitlab-ci.yml, and add a pipeline schedule. Each shard runs the experiments tagged
# `nightly` with a seed of its own, or hunts its share of target.yaml. Then one index covers the
# last 14 nightlies.
# Set the CI/CD variable SCHEDCHAOS_SOURCE to a path, a wheel, or git+URL@COMMIT.
#
# Use runners that share a cache, and have Python, the docker command with Compose, and an engine:
# their own, or a docker:dind service.
.chaos-nightly:
  tags: [docker-host]
  before_script:
    - python3 -m venv .chaos-venv
    - . .chaos-venv/bin/activate
    - pip install "${SCHEDCHAOS_SOURCE:?set this CI/CD variable}"

chaos-soak:
  extends: .chaos-nightly
  stage: test
  timeout: 6h
  parallel: 4
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  variables:
    # Each soak covers ten hours of the cluster's time. A system in Go needs 1.
    SPEED: "5"
  script:
    - >
      schedchaos run experiments --tag nightly --duration 2h --speed "$SPEED" --repeat "$CI_NODE_TOTAL"
      --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL"
      --results "nights/$CI_PIPELINE_ID/shard-$CI_NODE_INDEX" --junit junit.xml
  artifacts:
    when: always
    expire_in: 3 days
    paths: [nights/]
    reports:
      junit: junit.xml

chaos-hunt:
  extends: .chaos-nightly
  stage: test
  timeout: 6h
  parallel: 4
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  cache:
    key: chaos-memory
    paths: [memory.jsonl]
    policy: pull
  variables:
    OUT: nights/$CI_PIPELINE_ID/hunt-$CI_NODE_INDEX
  script:
    - mkdir -p "$OUT"
    - if [ -f memory.jsonl ]; then cp memory.jsonl "$OUT"; fi
    - >
      schedchaos hunt target.yaml --duration 5h --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL"
      --memory "$OUT/memory.jsonl" --output "$OUT/found" --results "$OUT" --junit junit.xml
  artifacts:
    when: always
    expire_in: 3 days
    paths: [nights/]
    reports:
      junit: junit.xml

chaos-index:
  extends: .chaos-nightly
  stage: .post
  dependencies: [chaos-soak, chaos-hunt]
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: always
  cache:
    - key: chaos-nights
      paths: [nights/]
    - key: chaos-memory
      paths: [memory.jsonl]
  script:
    - find "nights/$CI_PIPELINE_ID" -name memory.jsonl -exec cat {} + > joined.jsonl
    - if [ -s joined.jsonl ]; then mv joined.jsonl memory.jsonl; fi
    - find nights -mindepth 1 -maxdepth 1 -type d | sort -V | head -n -14 | xargs -r rm -r
    - schedchaos report nights
  artifacts:
    expire_in: 7 days
    paths: [nights/]
