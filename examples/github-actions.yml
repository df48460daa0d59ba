# A nightly regression gate. Save it as .github/workflows/brainsweep.yml, beside a brainsweep.yaml
# and a requirements.txt that pins brainsweep.
name: brainsweep

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

# One at a time, so that each run finds the verdict of the one before.
concurrency:
  group: brainsweep

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    env:
      # The history must outlive the runner: s3://bucket/prefix.
      BRAINSWEEP_STORE: ${{ vars.BRAINSWEEP_STORE }}
      AWS_DEFAULT_REGION: ${{ vars.AWS_REGION }}
      AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
      AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      - run: pip install -r requirements.txt

      # Exits 1 on a regression, and 3 when undecided, as the very first run is.
      - name: Sweep, and confirm suspects on fresh trials
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          # With `webhook_env: SLACK_WEBHOOK_URL` in brainsweep.yaml.
          SLACK_WEBHOOK_URL: ${{ secrets.SLACK_WEBHOOK_URL }}
        run: brainsweep run --name nightly --gate --max-cost 20 --json > run.json

      # The same verdict again, from the store: no model is called, and nothing is posted twice.
      - name: Write the reports
        if: ${{ !cancelled() }}
        run: >-
          brainsweep gate "$(jq -r .run_id run.json)"
          --markdown "$GITHUB_STEP_SUMMARY" --junit gate/junit.xml --json-file gate/gate.json

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: gate
          path: gate/
