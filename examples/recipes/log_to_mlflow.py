"""Audit a config, and log the result to MLflow: python log_to_mlflow.py audit.yaml"""

import sys
import tempfile

import mlflow

import auditor

result = auditor.run(sys.argv[1])
metrics = result.to_dict()["model"]["metrics"]
with mlflow.start_run(), tempfile.TemporaryDirectory() as folder:
    mlflow.set_tag("audit.passed", result.passed)
    mlflow.set_tags({f"audit.{finding.rule}": finding.status for finding in result.findings})
    mlflow.log_metrics({k: v for k, v in metrics.items() if isinstance(v, int | float)})
    result.write(folder, formats=["json", "html"])
    mlflow.log_artifacts(folder, "audit")
sys.exit(result.exit_status)
