import subprocess
import sys
from functools import partial

import pytest

from chaos.cluster.base import ClusterError
from chaos.cluster.ledger import LedgerReader, fetch_from_disk, ledger_script, setup_script
from tests.command import eventually


def test_a_copy_of_the_job_script_writes_to_the_same_ledger(tmp_path):
    folder, spooled = tmp_path / "the run's folder", tmp_path / "spooled"
    folder.mkdir()
    spooled.write_text(ledger_script(str(folder)))
    subprocess.run(["sh", spooled, "chaos-1", "0"], check=True)
    lines = (folder / "ledger").read_text().splitlines()
    assert [line.split()[0] for line in lines] == ["start", "beat", "end"]


def test_a_ledger_that_is_emptied_before_its_first_read_is_not_trusted(tmp_path):
    subprocess.run(["sh", "-c", setup_script(str(tmp_path))], check=True)
    subprocess.run(["sh", "-c", "./job a 0; : >ledger; ./job b 0"], cwd=tmp_path, check=True)
    with pytest.raises(ClusterError, match="truncated"):
        LedgerReader(partial(fetch_from_disk, tmp_path)).read(0)


@pytest.mark.parametrize("is_reaped", [True, False] if sys.platform == "linux" else [True])
def test_the_script_ends_with_its_parent_and_records_no_end(tmp_path, is_reaped):
    subprocess.run(["sh", "-c", setup_script(str(tmp_path))], check=True)
    ledger, command = tmp_path / "ledger", ["sh", "-c", "./job a 5; :"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as parent:
        eventually(lambda: "beat" in ledger.read_text())
        parent.kill()
        if is_reaped:
            parent.wait()
        # The script holds the pipe open for as long as it lives.
        parent.stdout.read()
    assert "end" not in ledger.read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux runs at speed")
def test_at_speed_what_a_beat_costs_counts_as_work(tmp_path):
    subprocess.run(["sh", "-c", setup_script(str(tmp_path), speed=20)], check=True)
    # Each beat of 25 ms now takes at least 50, so that 40 of them would make the job twice as long.
    (slow := tmp_path / "sleep").write_text("#!/bin/sh\nexec /bin/sleep 0.05\n")
    slow.chmod(0o755)
    subprocess.run([tmp_path / "job", "a", "20"], env={"PATH": str(tmp_path)}, check=True)
    assert 13 <= (tmp_path / "ledger").read_text().count("beat") <= 22
