import pytest

import tunery
from tests.support.manifests import with_template
from tests.support.projects import project  # noqa: F401

CUSTOM = {"collector": {"kind": "Custom", "customCollector": {"name": "mine", "image": "mine"}}}


def test_a_python_caller_is_shown_arguments_and_a_shell_user_flags(project):  # noqa: F811
    project.file.write_text(with_template({"command": ["true"]}, metricsCollectorSpec=CUSTOM))

    with pytest.raises(tunery.InvalidInput, match="use kube=True, or another kind"):
        tunery.Client(home=project.home).run(project.file)
    with pytest.raises(tunery.InvalidInput, match="namespace= and context= are for a cluster: add kube=True"):
        tunery.Client(namespace="a").experiments()
    with pytest.raises(tunery.NotFound, match=r"`Client\(\).trials\('EXPERIMENT'\)` lists them"):
        tunery.Client(home=project.home).logs("absent")
    assert "use --kube, or another kind" in project.tunery("run", project.file, status=2).stderr
