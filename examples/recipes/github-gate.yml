# .github/workflows/gate.yml, with auditor's source in vendor/auditor (a submodule, say).
name: Model gate
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
      # From the target branch, so that a pull request cannot change its own policy.
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.base_ref }}
          path: target
      - uses: ./vendor/auditor
        with:
          config: audit.yaml
          policy: target/policy.yaml
      - if: ${{ !cancelled() && !github.event.pull_request.head.repo.fork }}
        run: gh pr comment "$NUMBER" --body-file audit-report/summary.md
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
