# Copy to .github/workflows/. It runs the experiments under experiments/ that are tagged `ci`.
# Fill in SCHEDCHAOS_SOURCE below: a path, a wheel, or git+URL@COMMIT.
name: Chaos

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: chaos-${{ github.ref }}
  cancel-in-progress: true

jobs:
  chaos:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install schedchaos
        env:
          # A repository variable would not reach a pull request from a fork.
          SCHEDCHAOS_SOURCE: ""
        run: pip install "${SCHEDCHAOS_SOURCE:?fill this in, in the workflow file}"
      # The annotations and the job's summary need no flag.
      - name: Run the experiments
        run: schedchaos run experiments --tag ci --results results --junit junit.xml
      - name: Write the index
        if: ${{ !cancelled() && hashFiles('results/*/plan.json') != '' }}
        run: schedchaos report results
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: chaos-results-${{ github.run_attempt }}
          path: |
            results
            junit.xml
          retention-days: 14
