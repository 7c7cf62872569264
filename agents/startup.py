"""Choosing the engine. Keras and the frameworks read these variables once, at import."""

import gc
import os
import sys
from importlib import import_module

from .compile_cache import use_cache

# Otherwise XLA picks a GPU's kernels by timing them, which takes most of a minute, and may give
# a resumed run other rounding.
_GPU_FLAGS = "--xla_gpu_deterministic_ops=true --xla_gpu_enable_triton_gemm=false"
# Keras and TensorFlow load these if they can, for features that we never use. That takes a
# quarter of their time.
_SPARED = {"scipy.signal", "matplotlib", "jax"}
_is_own_process = False


def loaded_engine() -> str | None:
    """The engine that this process is bound to, if it has loaded one."""
    keras = sys.modules.get("keras")
    return None if keras is None else str(keras.backend.backend())


def choose_engine(name: str) -> None:
    """Call before importing `engine`. Has no effect on an engine that is already loaded."""
    os.environ["KERAS_BACKEND"] = loaded_engine() or name
    if not loaded_engine():
        use_cache(name)
    # Without this, Keras on JAX silently returns float32 for float64 input.
    os.environ.setdefault("KERAS_X64_MODE", "explicit_x64")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # XLA does not use these kernels, and their greeting ignores the log level.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    # GPU servers are shared: take memory on demand unless the user chose otherwise.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    # Of two equal flags the later wins, so the user's own still do.
    if _GPU_FLAGS not in (flags := os.environ.get("XLA_FLAGS", "")):
        os.environ["XLA_FLAGS"] = f"{_GPU_FLAGS} {flags}".strip()
    if _is_own_process and not loaded_engine():
        _load_keras_without(_SPARED - {name} - sys.modules.keys())


def _load_keras_without(modules: set[str]) -> None:
    """Afterwards they can be imported as ever."""
    sys.modules.update(dict.fromkeys(modules))  # type: ignore[arg-type]
    try:
        import_module("keras")
    finally:
        for name in modules:
            del sys.modules[name]


def claim_one_device(device: str, gpu: str | None = None) -> None:
    """Hide the GPUs that this process will not use: the engines take memory on all that they see.

    It keeps `gpu`, or else the first that is visible. This lasts for the whole process and its
    children, so it is not for use inside someone else's program.
    """
    global _is_own_process
    _is_own_process = True
    gpu = gpu or os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1" if device == "cpu" else gpu
    if device == "cpu":
        os.environ["JAX_PLATFORMS"] = "cpu"
    # Such a process is about to load and trace millions of lasting objects, and each full
    # collection would walk them all. Young garbage is still collected as often.
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
