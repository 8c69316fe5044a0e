"""Parallel trials share the machine. The GPUs here are only names: no test touches a device."""

import os

import pytest

from tests.support.projects import Project, until_exists, waiting
from tests.support.waiting import wait_until
from tunery.backends.local.trials.container import inherited_environment
from tunery.backends.local.trials.sharing import sharing_environment

NOTE_GPUS = f'echo "$CUDA_VISIBLE_DEVICES" >> gpus; {until_exists("go")}; echo loss=1'


def asking_for(count):
    return {"resources": {"limits": {"nvidia.com/gpu": count}}}


@pytest.fixture
def machine(project, tmp_path):
    """It has four GPUs, as far as nvidia-smi says."""
    listing = "".join(f"GPU {index}: Some Card (UUID: GPU-{index}abc)\n" for index in range(4))
    program = tmp_path / "bin" / "nvidia-smi"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\nprintf '{listing}'\n")
    program.chmod(0o755)
    project.env.pop("CUDA_VISIBLE_DEVICES", None)
    project.env |= {"PATH": f"{program.parent}{os.pathsep}{project.env['PATH']}", "TMPDIR": str(tmp_path)}
    return project


def test_each_trial_has_its_own_gpus_also_across_homes_and_a_killed_controller(machine, tmp_path):
    other = Project(tmp_path / "other")
    other.folder.mkdir()
    other.env = machine.env | {"CUDA_VISIBLE_DEVICES": "GPU-3abc"}
    with machine.write(NOTE_GPUS, template=asking_for(2)).running():
        assert sorted(machine.wait_for_lines("gpus", 2)) == ["0,1", "2,3"]
    assert machine.json("show", "demo")["spec"]["parallelTrialCount"] == 2

    other.touch("go")
    with other.write(NOTE_GPUS, template=asking_for(1), maxTrialCount=1).running() as run:
        wait_until(lambda: "in use by other trials" in "".join(other.lines("progress")), "the wait")
        assert "in use by other trials" in waiting(other.json("show", "demo"))
        assert other.lines("gpus") == []
        machine.touch("go")
        assert run.wait() == 0
    assert other.lines("gpus") == ["GPU-3abc"]


def test_more_gpus_than_the_machine_has_are_refused(machine):
    machine.write(template=asking_for(8))

    assert "asks for 8 GPUs, and this machine shows 4" in machine.tunery("run", machine.file, status=2).stderr


def test_without_a_gpu_it_runs_all_the_same_and_each_trial_has_its_own_port(project):
    project.env["CUDA_VISIBLE_DEVICES"] = ""
    project.write("echo $MASTER_PORT >> ports; echo loss=1", template=asking_for(1))

    assert "without a GPU" in project.tunery("run", project.file).stderr
    assert len(set(map(int, project.lines("ports")))) == 3


def test_threads_are_divided_unless_the_user_set_a_count(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)

    assert sharing_environment(3, [])["OMP_NUM_THREADS"] == "2"
    assert sharing_environment(20, [])["MKL_NUM_THREADS"] == "1"
    assert "MKL_NUM_THREADS" not in sharing_environment(3, ["OMP_NUM_THREADS"])


def test_a_trial_inherits_the_allocation_but_neither_our_rank_nor_our_grpc_settings(monkeypatch):
    ours = {
        "RANK": "1",
        "WORLD_SIZE": "3",
        "OMPI_COMM_WORLD_RANK": "1",
        "TORCHELASTIC_USE_AGENT_STORE": "True",
    }
    for name, value in (ours | {"SLURM_PROCID": "1", "SLURM_JOB_ID": "7", "GRPC_VERBOSITY": "INFO"}).items():
        monkeypatch.setenv(name, value)
    env = inherited_environment()

    assert not env.keys() & {*ours, "GRPC_ENABLE_FORK_SUPPORT"}
    assert (env["SLURM_PROCID"], env["SLURM_JOB_ID"], env["GRPC_VERBOSITY"]) == ("0", "7", "INFO")
