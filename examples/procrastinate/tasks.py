"""A Procrastinate worker. It finds its database by the usual PG* variables."""

import asyncio
import logging
import os

import procrastinate

STALLED_AFTER = 4  # Seconds with no heartbeat. The default of 30 would only make runs longer.

app = procrastinate.App(connector=procrastinate.PsycopgConnector())


@app.task(name="work")
async def work(name: str, seconds: str, status: str) -> None:
    """Runs schedchaos's ledger script, which records each real run."""
    process = await asyncio.create_subprocess_exec("/schedchaos/job", name, seconds, status)
    if await process.wait():
        raise RuntimeError(f"{name} failed")


@app.task(name="retry-stalled")
async def retry_stalled(timestamp: int) -> None:
    """Procrastinate leaves it to its users to run the jobs of a dead worker again."""
    for job in await app.job_manager.get_stalled_jobs(seconds_since_heartbeat=STALLED_AFTER):
        await app.job_manager.retry_job(job)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    if os.environ["RETRY_STALLED"] == "yes":
        app.periodic(cron="* * * * * */2")(retry_stalled)
    app.run_worker(
        concurrency=8,
        fetch_job_polling_interval=1,
        update_heartbeat_interval=1,
        stalled_worker_timeout=STALLED_AFTER,
    )
