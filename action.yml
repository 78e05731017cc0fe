name: Audit regression models
description: Run auditor, put its summary on the job's page, and fail unless the gate passes.
inputs:
  config:
    description: The config. For a portfolio, give one path or pattern on each line.
    required: true
  policy:
    description: A policy that the configs cannot loosen, by name or path.
    default: ""
  baseline:
    description: The audit.json of the deployed model, or an earlier portfolio's folder.
    default: ""
  only-worse:
    description: With true, block only on what is new or worse than in the baseline.
    default: "false"
  as-of:
    description: The last day of the period to audit.
    default: ""
  out:
    description: The folder for the reports.
    default: audit-report
  format:
    description: The reports to write. The job's summary needs markdown.
    default: json,html,junit,markdown
  extras:
    description: Optional parts to install, such as excel,postgres.
    default: ""
  plugins:
    description: Plug-in packages to install, one on each line.
    default: ""
  python-version:
    description: The Python to run it with.
    default: "3.12"
outputs:
  exit-status:
    description: 0 the gate passed, 1 it failed, 2 no decision.
    value: ${{ steps.audit.outputs.exit-status }}
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false
    # Inputs reach the scripts only through the environment, so that none can become code.
    - name: Install auditor
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
        PLUGINS: ${{ inputs.plugins }}
      run: |
        packages=("$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}")
        while read -r line; do
          if [ -n "$line" ]; then packages+=("$line"); fi
        done <<< "$PLUGINS"
        "$PYTHON" -m venv "$RUNNER_TEMP/auditor"
        "$RUNNER_TEMP/auditor/bin/pip" install --quiet "${packages[@]}"
    - id: audit
      name: Audit
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        POLICY: ${{ inputs.policy }}
        BASELINE: ${{ inputs.baseline }}
        ONLY_WORSE: ${{ inputs.only-worse }}
        AS_OF: ${{ inputs.as-of }}
        OUT: ${{ inputs.out }}
        FORMAT: ${{ inputs.format }}
      run: |
        options=("--out=$OUT" "--format=$FORMAT")
        if [ -n "$POLICY" ]; then options+=("--policy=$POLICY"); fi
        if [ -n "$BASELINE" ]; then options+=("--baseline=$BASELINE"); fi
        if [ -n "$AS_OF" ]; then options+=("--as-of=$AS_OF"); fi
        if [ "$ONLY_WORSE" = true ]; then options+=(--only-worse); fi
        # Split at line ends only, and expand patterns.
        IFS=$'\n'
        # shellcheck disable=SC2206
        configs=($CONFIG)
        started=$(mktemp)
        status=0
        "$RUNNER_TEMP/auditor/bin/auditor" run "${options[@]}" -- "${configs[@]}" || status=$?
        echo "exit-status=$status" >> "$GITHUB_OUTPUT"
        if [ -d "$OUT" ]; then
          find "$OUT" -maxdepth 2 -name summary.md -newer "$started" -exec cat {} + >> "$GITHUB_STEP_SUMMARY"
        fi
        exit "$status"
