from chaos.store.prune import prune


def test_a_folder_with_a_target_and_a_printed_plan_is_no_stored_run(tmp_path):
    (project := tmp_path / "project").mkdir()
    for name in ("target.yaml", "experiment.yaml", "plan.json"):
        (project / name).touch()
    assert prune(tmp_path, 0, failures_too=True) == ([], 0)
    assert project.is_dir()
