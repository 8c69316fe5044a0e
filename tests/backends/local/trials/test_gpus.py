"""The listings have the form that the real tools print. No test touches a device."""

import os
import tempfile
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tunery.backends.local.store.locks import try_lock
from tunery.backends.local.trials import gpu_devices, gpus
from tunery.errors import InvalidInput
from tunery.spec.template.gpu_requests import thousandths

A, B = "GPU-5d5ba0d6-d33d-2b2c-524d-9e3d8d2b8a77", "GPU-0f3c41aa-7be1-90c2-11de-6a0b54c2e9f0"
SMALL, LARGE = "MIG-c6d4f1ef-42e4-5de3-91c7-45d71c87eb3f", "MIG-cba663e8-9bed-5b25-b243-5985ef7c9beb"
TWO = f"GPU 0: NVIDIA A100-SXM4-40GB (UUID: {A})\nGPU 1: NVIDIA A100-SXM4-40GB (UUID: {B})\n"
SLICED = f"{TWO}  MIG 3g.20gb     Device  0: (UUID: {LARGE})\n  MIG 1g.5gb      Device  1: (UUID: {SMALL})\n"
AGENTS = "".join(
    f"*******\nAgent {at}\n*******\n  Name:                    gfx90a\n  Uuid:                    {uuid}   \n"
    for at, uuid in enumerate(["CPU-XX", "GPU-4b2c1a9e5d7f8036", "GPU-XX", "GPU-XX"], 1)
)


def wanted(amount, resource="nvidia.com/gpu"):
    container = {"name": "c", "resources": {"limits": {resource: amount}}}
    job = {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "spec": {"template": {"spec": {"containers": [container]}}},
    }
    return gpus.gpus_wanted(
        SimpleNamespace(run_spec=job, primary_container_name="c", primary_pod_labels=None)
    )


@pytest.fixture
def claim(monkeypatch, tmp_path):
    """Returns the variables that a trial would get, or None if it would wait."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for vendor in ("CUDA", "HIP", "ROCR"):
        monkeypatch.delenv(f"{vendor}_VISIBLE_DEVICES", raising=False)

    def claim(listing, *asked):
        monkeypatch.setattr(gpu_devices, "_listing", lambda *_: listing)
        claimed = gpus.claim_gpus(wanted(*asked))
        claim.locks += claimed.locks if claimed else []
        return claimed and claimed.env

    claim.locks = []
    yield claim
    for lock in claim.locks:
        os.close(lock)


def devices(*environments):
    return [each and each["CUDA_VISIBLE_DEVICES"] for each in environments]


def test_jobs_that_each_have_a_gpu_0_wait_only_if_it_is_the_same_one(claim, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    given = [claim(f"GPU 0: Tesla T4 (UUID: {uuid})\n", 1) for uuid in (A, B, A)]

    assert given == [*[{"CUDA_VISIBLE_DEVICES": "0", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}] * 2, None]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", B[:12])
    assert claim(TWO, 1) is None


def test_a_gpu_that_a_trial_of_an_older_version_holds_is_not_given_out(claim, tmp_path):
    folder = tmp_path / f"tunery-gpus-{os.getuid()}"
    folder.mkdir()
    claim.locks.append(try_lock(folder / "0"))

    assert devices(claim(TWO, 1), claim(TWO, 1)) == ["1", None]


def test_each_slice_is_a_gpu_and_can_be_asked_for_by_its_profile(claim):
    small = [claim(SLICED, 1, "nvidia.com/mig-1g.5gb") for _ in range(2)]

    assert devices(*small, *(claim(SLICED, 1) for _ in range(3))) == [SMALL, None, A, LARGE, None]


def test_amd_cards_are_narrowed_by_both_variables(claim, monkeypatch):
    monkeypatch.setenv("ROCR_VISIBLE_DEVICES", "2,1,GPU-4b2c1a9e5d7f8036")
    monkeypatch.setenv("HIP_VISIBLE_DEVICES", "0,2")

    assert claim(AGENTS, 2, "amd.com/gpu") == {
        "ROCR_VISIBLE_DEVICES": "2,GPU-4b2c1a9e5d7f8036",
        "HIP_VISIBLE_DEVICES": "0,1",
        "CUDA_VISIBLE_DEVICES": "0,1",
    }
    monkeypatch.delenv("ROCR_VISIBLE_DEVICES")
    monkeypatch.delenv("HIP_VISIBLE_DEVICES")
    assert claim(AGENTS, 1, "amd.com/gpu")["ROCR_VISIBLE_DEVICES"] == "1"
    assert claim(AGENTS, 1, "amd.com/gpu") is None


def test_fractions_are_spread_add_up_to_one_gpu_and_keep_a_whole_one_out(claim):
    asked = [0.5, "250m", 1, 0.75, 0.75, 1 / 3, 0.25, "0.1"]

    assert devices(*(claim(TWO, each) for each in asked)) == ["0", "1", None, "1", None, "0", None, "0"]
    while claim.locks:
        os.close(claim.locks.pop())
    assert devices(claim(TWO, 2), claim(TWO, 0.1)) == ["0,1", None]


@pytest.mark.parametrize(("amount", "trials"), [(1, 4), (2.0, 2), (3, 1), (0.25, 16), (1 / 3, 12), (0.6, 4)])
def test_as_many_trials_run_at_once_as_fit(amount, trials):
    assert wanted(amount).trials_that_fit(4) == trials


@pytest.mark.parametrize("amount", [1.5, -1, 0.0001, "half", True, float("nan")])
def test_an_amount_that_cannot_be_given_is_refused(amount):
    with pytest.raises(InvalidInput, match="a whole number, or a fraction of one GPU"):
        wanted(amount)


@given(st.text("0123456789.m-e ") | st.floats())
def test_any_amount_is_read_or_refused(amount):
    if (read := thousandths(amount)) is not None:
        assert read == pytest.approx(float(str(amount).replace("m", "e-3")) * 1000, abs=1)
