# Include from .gitlab-ci.yml. It runs the experiments under experiments/ that are tagged `ci`.
# Set the CI/CD variable SCHEDCHAOS_SOURCE to a path, a wheel, or git+URL@COMMIT.
#
# The local runtime needs no Docker, but each node of the target needs a `local` command.
# For Compose, use a runner like the one in gitlab-nightly.yml.
chaos:
  stage: test
  image: python:3.12
  timeout: 20m
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    - pip install "${SCHEDCHAOS_SOURCE:?set this CI/CD variable}"
  script:
    - schedchaos run experiments --tag ci --runtime local --results results --junit junit.xml
  after_script:
    - schedchaos report results
  artifacts:
    when: always
    expire_in: 14 days
    paths: [results/]
    reports:
      junit: junit.xml
