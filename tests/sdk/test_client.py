import pytest

import tunery


@pytest.mark.parametrize("method", ["wait", "result", "best", "trials", "stop", "confirm", "delete"])
def test_an_experiment_is_named_by_text(tmp_path, method):
    with pytest.raises(tunery.TuneryError, match=r"name: expected something like result\.name, got 3"):
        getattr(tunery.Client(home=tmp_path), method)(3)
