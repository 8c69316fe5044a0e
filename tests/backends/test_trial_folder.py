from tunery.backends.trial_folder import checkpoint_mark, prepare_on_volume

PATHS = ["checkpoint", "runs/detect"]


def test_a_folder_on_a_volume_is_set_aside_once_for_each_clean_start(tmp_path):
    parent, folder = tmp_path / "search/parent", tmp_path / "search/child"
    prepare_on_volume(parent, PATHS, 0, None)
    assert checkpoint_mark(parent / "checkpoint") == ""
    (parent / "checkpoint/w").write_text("parent")

    seen = []
    for attempt, first_attempt in enumerate([0, 0, 2, 2]):
        prepare_on_volume(folder, PATHS, first_attempt, parent)
        seen.append(((folder / "checkpoint/w").read_text(), len(list((folder / "runs/detect").iterdir()))))
        (folder / "checkpoint/w").write_text(str(attempt))
        (folder / f"runs/detect/{attempt}").touch()

    assert seen == [("parent", 0), ("0", 1), ("parent", 0), ("2", 1)]
    assert (folder / "attempt-1/checkpoint/w").read_text() == "1"
