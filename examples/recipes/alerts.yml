# Prometheus rules for the file that --metrics writes.
groups:
  - name: auditor
    rules:
      - alert: ModelFailedAudit
        expr: auditor_exit_status == 1
      - alert: AuditReachedNoDecision
        expr: auditor_exit_status == 2
      - alert: AuditIsOverdue
        expr: time() - auditor_last_run_timestamp_seconds > 32 * 86400 or absent(auditor_exit_status)
      - alert: WaiverExpiresSoon
        expr: auditor_waiver_expiry_timestamp_seconds - time() < 14 * 86400
