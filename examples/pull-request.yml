# Holds each pull request against the nightly history, which it does not join. Save it as
# .github/workflows/brainsweep-pull-request.yml, beside the nightly workflow.
name: brainsweep pull request

on:
  pull_request:
    paths: ["cases/**", "brainsweep.yaml"]

permissions:
  contents: read

concurrency:
  group: brainsweep-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    # A fork gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    timeout-minutes: 120
    env:
      # The store of the nightly workflow: s3://bucket/prefix.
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

      # Exits 1 on a regression, and 3 when undecided.
      - name: Sweep, and confirm suspects on fresh trials
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: >-
          brainsweep run --name pull-request --gate --baseline nightly --max-cost 20
          --markdown "$GITHUB_STEP_SUMMARY" --junit gate/junit.xml

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: gate
          path: gate/
