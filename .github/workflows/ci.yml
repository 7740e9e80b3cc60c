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
      # It installs system packages and builds base images, so it needs root.
      - name: Run .ci/run
        run: sudo --preserve-env env "PATH=$PATH" bash .ci/run
      - uses: actions/upload-artifact@v5
        if: failure()
        with:
          name: results
          path: results
          if-no-files-found: ignore
