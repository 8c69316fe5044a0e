from tests.support.projects import Project


def test_a_flag_takes_no_value_and_a_list_has_one_ellipsis(tmp_path):
    project = Project(tmp_path)
    shown = project.tunery("report", "--help").stdout + project.tunery("--help").stdout
    assert ("logs" in shown, "<bool>" in shown, "...}" in shown) == (True, False, False)
