"""One install, in order: release 0.1.0, an upgrade, TLS, an outage, a backup, an uninstall, and a restore."""

import gzip
import json
import subprocess
import tarfile
from io import BytesIO
from pathlib import Path

import pytest

from tests.support.cluster import PATIENCE, TUNERY_IMAGE, condition, helm, image
from tests.support.cluster_manifests import experiment
from tests.support.cluster_release import HOME, RESTRICTED, Release, clear, install_crds
from tests.support.cluster_trials import (
    FOREVER,
    FROM_FILE,
    METRICS_FILE,
    container,
    gate,
    job,
    one_trial,
    running_pod,
)
from tests.support.outside import ROOT
from tests.support.processes import tunery

pytestmark = pytest.mark.node

TEAM = "team-life"
SECURED = {"tls": {"enabled": True}, "backup": {"enabled": True, "claim": "backups"}}
RESTORE = "MYSQL_PWD=$MYSQL_PASSWORD mysql --user=tunery tunery"


def empty_home(cluster):
    install_crds(cluster)
    release = Release(cluster, cluster.new_namespace(HOME, RESTRICTED))
    cluster.provide_volume(release.namespace, "data-tunery-mysql-0")
    return release


def points(team, name):
    """Of all of an experiment's trials."""
    names = sorted(each["metadata"]["name"] for each in team.trials(name))
    runs = (tunery("metrics", each, "--kube", "-n", team.name, "--json", check=True) for each in names)
    return [[point["value"] for point in json.loads(done.stdout)] for done in runs]


@pytest.fixture(scope="module")
def life(bare_cluster, tmp_path_factory):
    """The release, upgraded from 0.1.0 while two trials wait at their gates, and the team's namespace."""
    folder, release = tmp_path_factory.mktemp("first-release"), empty_home(bare_cluster)
    archive = subprocess.run(
        ["git", "archive", "d655675", "charts"], cwd=ROOT, capture_output=True, check=True
    )
    with tarfile.open(fileobj=BytesIO(archive.stdout)) as tree:
        tree.extractall(folder, filter="data")
    values = {
        "image": {"repository": image("first-release"), "tag": "test"},
        "mysql": {"image": image("mysql:test")},
    }
    flags = (
        "--values=-",
        "--force-conflicts",
        "--wait",
        f"--timeout={2 * PATIENCE}s",
        *release.namespace.flags,
    )
    helm("install", "tunery", folder / "charts" / "tunery", *flags, documents=[values])

    team = bare_cluster.new_namespace(TEAM)
    script = f"echo loss=3 >> OUT; {gate()}; echo loss=2 >> OUT; echo loss=1 >> OUT"
    team.apply(
        experiment("ended", "echo loss=7; echo loss=${trialParameters.x}", maxTrialCount=1),
        one_trial("printing", job(container(script.replace(">> OUT", "")))),
        one_trial(
            "writing", job(container(script.replace("OUT", METRICS_FILE))), metricsCollectorSpec=FROM_FILE
        ),
    )
    team.finished("ended")
    pods = [running_pod(team, name) for name in ("printing", "writing")]
    release.install()
    for pod in pods:
        team.kubectl("exec", pod["metadata"]["name"], "-c", "main", "--", "touch", "/tmp/go")
    return release, team


def test_an_upgrade_loses_no_trial_and_no_point(life):
    _, team = life
    for name in ("printing", "writing"):
        assert team.finished(name)["status"]["trials"] == 1
        assert points(team, name) == [["3", "2", "1"]]
        assert team.trials(name)[0]["status"]["attempt"] == 0
    assert [curve[0] for curve in points(team, "ended")] == ["7"]


def test_with_tls_on_every_link_works_and_plain_text_is_refused(cluster, life):
    release, team = life
    cluster.provide_volume(release.namespace, "backups")
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    release.namespace.apply(
        {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "backups"}, "spec": claim}
    )
    release.install(SECURED)
    program = f"""
import grpc, os, tunery
tunery.report(loss=2)
plain = grpc.insecure_channel("{release.db_manager}").unary_unary("/api.v1.beta1.DBManager/GetObservationLog")
try:
    plain(b"\\n" + bytes([len(name := os.environ["KATIB_TRIAL_NAME"].encode())]) + name)
except grpc.RpcError as error:
    tunery.report(loss=int("TLS only" in error.details()))
"""
    pushing = {"name": "main", "image": TUNERY_IMAGE, "command": ["python", "-c", program]}
    stopping = {"algorithmName": "asha"}
    team.apply(
        one_trial("pushing", job(pushing), metricsCollectorSpec={"collector": {"kind": "Push"}}),
        one_trial(
            "sidecar",
            job(
                container(f"echo loss=4 >> {METRICS_FILE}; {FOREVER}"),
                pod={"terminationGracePeriodSeconds": 5},
            ),
            metricsCollectorSpec=FROM_FILE,
            earlyStopping=stopping,
        ),
    )
    team.finished("pushing")
    assert points(team, "pushing") == [["2", "1"]]
    running_pod(team, "sidecar")
    team.wait(lambda: points(team, "sidecar") == [["4"]], "the sidecar's point")
    status = team.get("experiment", "sidecar")["status"]
    assert not condition({"status": status}, "Waiting")
    assert [status["services"][name][-4:] for name in ("suggestion", "earlyStopping")] == ["7789", "7788"]


def test_an_outage_of_the_database_shows_and_a_purge_that_meets_it_is_done_later(life):
    release, team = life
    home, name = release.namespace, team.trials("pushing")[0]["metadata"]["name"]
    release.install(SECURED | {"controller": {"purgePatienceSeconds": 0}})
    home.kubectl("scale", "statefulset/tunery-mysql", "--replicas=0")
    home.wait(lambda: release.metrics("db-manager")["tunery_ready"] == 0, "the outage to show")
    team.delete("experiment", "pushing")
    assert release.metrics("controller")["tunery_pending_purges"] == 1

    home.delete("pods", "--selector=app.kubernetes.io/component=controller")
    home.kubectl("scale", "statefulset/tunery-mysql", "--replicas=1")
    home.wait(lambda: not home.get("configmap", "tunery-pending-purges").get("data"), "the purge")
    count = f"SELECT COUNT(*) FROM observation_logs WHERE trial_name = '{name}'"
    done = home.kubectl("exec", "-i", "tunery-mysql-0", "--", "sh", "-c", f"{RESTORE} -N", documents=[count])
    assert done.stdout.split() == ["0"]


@pytest.fixture(scope="module")
def backup(cluster, life):
    """The dump, and the objects."""
    home = life[0].namespace
    home.kubectl("create", "job", "backup-now", "--from=cronjob/tunery-backup")
    home.wait_for("job", "backup-now", "Complete")
    [folder] = Path(cluster.get("persistentvolume", f"{HOME}-backups")["spec"]["local"]["path"]).iterdir()
    return gzip.decompress((folder / "points.sql.gz").read_bytes()).decode(), (
        folder / "objects.yaml"
    ).read_text()


def test_after_an_uninstall_a_running_experiment_and_its_namespace_can_be_deleted(cluster, life, backup):
    release, team = life
    release.uninstall()
    team.delete("experiment", "sidecar")
    team.wait(lambda: not team.items("pods", "katib.kubeflow.org/experiment=sidecar"), "its pods to go")
    cluster.delete("namespace", team.name)
    assert not cluster.items("experiments,trials", "", "--all-namespaces")


def test_a_backup_is_restored_into_an_empty_install_and_the_search_goes_on(cluster, backup):
    dump, objects = backup
    clear(cluster)
    release, team = empty_home(cluster), cluster.new_namespace(TEAM)
    release.install()
    release.namespace.kubectl("exec", "-i", "tunery-mysql-0", "--", "sh", "-c", RESTORE, documents=[dump])
    cluster.kubectl("create", "--filename=-", documents=[objects])

    assert team.finished("writing")["status"]["trialsSucceeded"] == 1
    assert points(team, "writing") == [["3", "2", "1"]]
    team.wait(
        lambda: running_pod(team, "sidecar") and points(team, "sidecar") == [["4"]], "the trial to run again"
    )
    [first] = team.trials("ended")
    team.patch("experiment", "ended", {"spec": {"maxTrialCount": 2}})
    team.wait(lambda: team.get("experiment", "ended")["status"]["trialsSucceeded"] == 2, "a second trial")
    assert first["status"] in [each["status"] for each in team.trials("ended")]
    assert len({curve[1] for curve in points(team, "ended")}) == 2
