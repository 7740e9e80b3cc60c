import subprocess

from chaos.cluster.base import ledger_script


def test_a_copy_of_the_job_script_writes_to_the_same_ledger(tmp_path):
    folder, spooled = tmp_path / "the run's folder", tmp_path / "spooled"
    folder.mkdir()
    spooled.write_text(ledger_script(str(folder)))
    subprocess.run(["sh", spooled, "chaos-1", "0"], check=True)
    lines = (folder / "ledger").read_text().splitlines()
    assert [line.split()[0] for line in lines] == ["start", "beat", "end"]
