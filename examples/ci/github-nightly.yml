# Copy to .github/workflows/. Each shard runs the experiments tagged `nightly` with a seed of its
# own, and hunts its share of target.yaml. Then one index covers the last 14 nightlies.
# Set the repository variable SCHEDCHAOS_SOURCE to a path, a wheel, or git+URL@COMMIT.
name: Chaos nightly

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: chaos-nightly

env:
  SCHEDCHAOS_SOURCE: ${{ vars.SCHEDCHAOS_SOURCE }}

jobs:
  soak:
    runs-on: ubuntu-24.04
    # A hosted job ends after 6 hours, and a shard runs its soaks one after another.
    timeout-minutes: 350
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
      # Each soak covers ten hours of the cluster's time. A system in Go needs 1.
      SPEED: 5
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install schedchaos
        run: pip install "${SCHEDCHAOS_SOURCE:?set this repository variable}"
      - name: Soak
        run: >
          schedchaos run experiments --tag nightly --duration 2h --speed "$SPEED" --repeat "$SHARDS"
          --shard "$SHARD/$SHARDS" --results results --junit results/junit.xml
      - name: Fetch what the earlier hunts learned
        if: ${{ !cancelled() }}
        uses: actions/cache/restore@v5
        with:
          path: results/memory.jsonl
          key: chaos-memory-${{ github.run_id }}
          restore-keys: chaos-memory-
      - name: Hunt
        if: ${{ !cancelled() }}
        run: >
          schedchaos hunt target.yaml --duration 2h --shard "$SHARD/$SHARDS"
          --memory results/memory.jsonl --output results/found --junit results/hunt-junit.xml
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: shard-${{ matrix.shard }}-attempt-${{ github.run_attempt }}
          path: results
          retention-days: 3

  index:
    needs: soak
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install schedchaos
        run: pip install "${SCHEDCHAOS_SOURCE:?set this repository variable}"
      - name: Fetch the earlier nights
        uses: actions/cache@v5
        with:
          path: nights
          key: chaos-nights-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: chaos-nights-
      - name: Fetch this night's shards
        uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: nights/${{ github.run_id }}
      - name: Join the shards' memories
        run: |
          mkdir -p results
          find "nights/$GITHUB_RUN_ID" -name memory.jsonl -exec cat {} + > results/memory.jsonl
      - uses: actions/cache/save@v5
        if: ${{ hashFiles(format('nights/{0}/**/memory.jsonl', github.run_id)) != '' }}
        with:
          path: results/memory.jsonl
          key: chaos-memory-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Write the index
        run: |
          find nights -mindepth 1 -maxdepth 1 -type d | sort -V | head -n -14 | xargs -r rm -r
          schedchaos report nights
      - uses: actions/upload-artifact@v6
        with:
          name: chaos-index-${{ github.run_attempt }}
          path: nights
          retention-days: 7
