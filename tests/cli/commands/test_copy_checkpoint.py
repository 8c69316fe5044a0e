from tests.support.processes import tunery


def test_a_trial_starts_with_an_empty_folder_or_a_copy_of_its_parents(tmp_path):
    folder = tmp_path / "search"

    assert tunery("copy-checkpoint", "--", folder, "first", "").returncode == 0
    assert tunery("copy-checkpoint", "--", folder, "second", "first").returncode == 66
    (folder / "first" / "weights").write_text("1")
    assert tunery("copy-checkpoint", "--", folder, "second", "first").returncode == 0

    assert (folder / "second" / "weights").read_text() == "1"
    assert "copy-checkpoint" not in tunery("--help").stdout
