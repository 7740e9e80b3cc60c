name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # .ci/run takes actionlint and Nomad from conda-forge.
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
          post-cleanup: none
      # It installs system packages and builds base images, so it needs root.
      - name: Run .ci/run
        run: sudo --preserve-env env "PATH=$PATH" bash .ci/run
      - uses: actions/upload-artifact@v6
        if: failure()
        with:
          name: results
          path: results
          if-no-files-found: ignore

  # The tests run on base images that are built offline. Users get the public ones.
  public-images:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        experiment:
          [smoke, slurm-smoke, nomad-smoke, htcondor-smoke, yunikorn-smoke, airflow-smoke, kubernetes-smoke, celery-smoke,
           celery-rabbitmq-smoke]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - run: pip install .
      - run: schedchaos run ${{ matrix.experiment }} --runtime compose --results results
      - uses: actions/upload-artifact@v6
        if: failure()
        with:
          name: results-${{ matrix.experiment }}
          path: results
          if-no-files-found: ignore
