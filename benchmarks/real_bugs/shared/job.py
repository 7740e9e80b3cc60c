"""The work of every job: the ledger's script, whose path a target puts in LEDGER_JOB."""

import asyncio
import os
import subprocess


def run(name: str, runtime: str, status: str) -> None:
    subprocess.run([os.environ["LEDGER_JOB"], name, runtime, str(status)], check=True)


async def run_async(name: str, runtime: str, status: str) -> None:
    """Cancelling it ends the script, so the ledger shows what became of the task."""
    script = await asyncio.create_subprocess_exec(
        os.environ["LEDGER_JOB"], name, runtime, str(status)
    )
    try:
        if await script.wait():
            raise RuntimeError(f"{name} exited with status {script.returncode}")
    finally:
        if script.returncode is None:
            script.kill()
