"""Choosing a device, beside a stand-in for the driver's nvidia-smi."""

import os

import pytest

from qrltui.envs.errors import InputError
from qrltui.placement import place
from qrltui.plan import make_plan
from qrltui.sources import combine

LARGE = "paper/fig5-maze-qumode-joint"


@pytest.fixture
def gpu_with(tmp_path, monkeypatch):
    def install(free_megabytes):
        driver = tmp_path / "nvidia-smi"
        driver.write_text(f"#!/bin/sh\necho 0, GPU-a, 80000, {free_megabytes}\n")
        driver.chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr("qrltui.placement.cores", lambda: 16)
    monkeypatch.setattr("qrltui.plan.total_memory", lambda: 128 * 10**9)
    return install


def placed(preset, seeds, device="auto", has_gpu=True):
    plan = make_plan(combine(preset, {"run.seeds": seeds, "run.device": device}))
    return place(plan, seeds, has_gpu)


@pytest.mark.parametrize(
    ("preset", "seeds", "device"),
    [("cartpole-qubit", 8, "cpu"), ("cartpole-qubit", 1024, "gpu"), (LARGE, 1, "gpu")],
)
def test_auto_goes_by_size_and_says_why(gpu_with, preset, seeds, device):
    gpu_with(80_000)
    placement = placed(preset, seeds)
    assert placement.device == device
    assert "ms or more on the GPU" in placement.reason


def test_a_named_device_is_taken_whatever_the_size(gpu_with):
    gpu_with(80_000)
    assert placed("cartpole-qubit", 1, "gpu").device == "gpu"
    assert placed(LARGE, 1, "cpu").device == "cpu"
    assert placed(LARGE, 1, has_gpu=False).device == "cpu"


def test_batches_are_split_to_fit_what_is_free_on_the_gpu(gpu_with):
    gpu_with(80_000)
    assert placed(LARGE, 8).plan.footprint().rows == 32
    gpu_with(16_000)
    split = placed(LARGE, 8).plan.footprint()
    assert split.rows < 32 and split.total_bytes < 16_000 * 2**20


def test_a_full_gpu_is_passed_over_or_refused(gpu_with):
    gpu_with(500)
    placement = placed(LARGE, 1)
    assert placement.device == "cpu" and "free" in placement.reason
    with pytest.raises(InputError, match="--device cpu"):
        placed(LARGE, 1, "gpu")
