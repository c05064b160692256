# Save as .github/workflows/kpreason.yml. See docs/pipelines.md.
name: kpreason
on: pull_request
permissions:
  contents: read
  security-events: write
jobs:
  types:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install, from a submodule that holds kpreason
        run: pip install ./vendor/kpreason
      - name: Check
        run: kpreason check data --format sarif > check.sarif
      - if: ${{ !cancelled() }}
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: check.sarif
      - name: Predict
        run: kpreason materialize ci.store data verdicts.nq --format markdown >> "$GITHUB_STEP_SUMMARY"
      - name: List what is new
        run: kpreason predictions ci.store --since seen.csv --format markdown >> "$GITHUB_STEP_SUMMARY"
