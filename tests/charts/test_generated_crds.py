from tests.support.cluster_release import CHART
from tunery.backends.kubernetes.crds.definitions import crd_files


def test_the_charts_crds_match_the_models():
    committed = {path.name: path.read_text() for path in (CHART / "files" / "crds").iterdir()}
    is_current = committed == crd_files()
    assert is_current, "the CRDs are stale: run `make crds`"
