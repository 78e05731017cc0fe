"""An Airflow 3 DAG that audits each month once it has ended, and backfills the earlier ones."""

from datetime import UTC, datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG(
    "model_audit",
    schedule="17 6 1 * *",
    start_date=datetime(2025, 2, 1, tzinfo=UTC),
    catchup=True,
    max_active_runs=1,  # in order, so that each report's trend has the months before it
) as dag:
    BashOperator(
        task_id="audit",
        cwd="/srv/audits",
        bash_command='auditor run models/*.yaml --as-of "$DAY" --out "reports/$DAY"',
        env={"DAY": "{{ macros.ds_add(data_interval_end | ds, -1) }}"},
        append_env=True,
    )
