"""The DAGs of the airflow target. Each task runs the ledger's script, which records real runs."""

import os
import subprocess
from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.sdk import DAG, BaseOperator

TICK_SECONDS = "2"
# A task in a pool that does not exist is never started.
LAST_POOL = "missing" if os.environ.get("SABOTAGE") == "downstream" else "default_pool"


class Work(BaseOperator):
    def __init__(self, *, fails_once: bool = False, **options: Any) -> None:
        super().__init__(retries=2, retry_delay=timedelta(seconds=2), **options)
        self.fails_once = fails_once

    def execute(self, context: Any) -> None:
        asked, run = context["dag_run"].conf or {}, context["run_id"]
        name = run if self.dag_id == "single" else f"{run}.{self.task_id}"
        is_to_fail = self.fails_once and context["ti"].try_number == 1
        status = "1" if is_to_fail else asked.get("exit", "0")
        seconds = asked.get("seconds", TICK_SECONDS)
        subprocess.run(["/schedchaos/job", name, seconds, status], check=True)


with DAG("single"):
    Work(task_id="work")

with DAG("pipeline"):
    middle = [Work(task_id="transform", fails_once=True), Work(task_id="audit")]
    Work(task_id="extract") >> middle >> Work(task_id="load", pool=LAST_POOL)

# The sixth field counts seconds.
with DAG("tick", schedule="* * * * * */15", start_date=datetime(2020, 1, 1, tzinfo=UTC)):
    Work(task_id="work")
