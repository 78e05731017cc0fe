# .github/workflows/monitor.yml, with auditor's source in vendor/auditor.
name: Monthly audit
on:
  schedule:
    - cron: "17 6 1 * *"
  workflow_dispatch:
    inputs:
      as-of:
        description: The last day of a period to backfill
permissions:
  contents: write
concurrency: monitor
jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
      - uses: ./vendor/auditor
        with:
          config: models/*.yaml
          as-of: ${{ inputs.as-of }}
      # Runners keep no files, and their cache is evicted after a week.
      - name: Keep the history
        if: ${{ !cancelled() }}
        run: |
          git add models/history.db
          git -c user.name=auditor -c user.email=auditor@example.invalid commit -m "Add an audit"
          git push
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: reports
          path: audit-report
