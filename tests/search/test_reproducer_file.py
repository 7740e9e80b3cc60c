from chaos.search.reproduction import Candidate
from chaos.search.shrunk import write_experiment
from chaos.spec.load import load_scenario


def test_reproducer_is_judged_by_the_same_promises_as_its_experiment(tmp_path):
    original, shrunk = tmp_path / "original.yaml", tmp_path / "shrunk.yaml"
    original.write_text(
        "{version: 1, target: slurm, steps: [settle], delivery: best-effort,"
        " expect: {fail: [double-run]}}"
    )
    scenario = load_scenario(original)
    candidate = Candidate(scenario.experiment.steps, scenario.workload)
    write_experiment(scenario, "double-run on workers: two runs overlap", candidate, shrunk)
    again = load_scenario(shrunk)
    assert (again.delivery, again.names_double_run) == ("best-effort", True)
