"""Chooses the device once, on import, and names its array types.

TOMATOFORGE_DEVICE=cpu keeps the renderer off a GPU. Dr.Jit fuses a kernel's Python numbers into its
code, so whatever changes between scenes or frames goes through `opaque`.
"""

import logging
import os
from collections.abc import Iterable
from typing import Any

import drjit as dr
import mitsuba as mi

from tomatoforge.core.errors import TomatoforgeError

OLDEST_LLVM = 15
LLVM_ADVICE = (
    f"rendering on the CPU needs libLLVM {OLDEST_LLVM} or newer: run 'apt install llvm' on Debian or Ubuntu "
    "or 'brew install llvm' on macOS, or use LLVM's installer on Windows. If it is installed, set "
    "DRJIT_LIBLLVM_PATH to the library's file"
)


def _cuda_works() -> bool:
    if os.environ.get("TOMATOFORGE_DEVICE") == "cpu" or not dr.has_backend(dr.JitBackend.CUDA):
        return False
    try:
        mi.set_variant("cuda_ad_rgb")
        mi.load_dict({"type": "scene", "probe": {"type": "cube"}})
    except (ImportError, RuntimeError):
        logging.getLogger(__name__).warning(
            "CUDA is present but OptiX is not (it needs libnvoptix and driver 535 or newer); using the CPU"
        )
        return False
    return True


def _choose_device() -> str:
    if _cuda_works():
        return "CUDA"
    if not dr.has_backend(dr.JitBackend.LLVM) or dr.detail.llvm_version()[0] < OLDEST_LLVM:
        raise TomatoforgeError(LLVM_ADVICE)
    mi.set_variant("llvm_ad_rgb")
    return f"CPU, LLVM {dr.detail.llvm_version()[0]}"


DEVICE = _choose_device()

# The types exist only now that the variant is set, so a type checker cannot know them.
Float: Any = mi.Float
UInt: Any = mi.UInt32
Mask: Any = mi.Bool
Vector: Any = mi.Vector3f
Packet: Any = mi.Vector4f
Ray: Any = mi.Ray3f


def opaque(values: Iterable[float]) -> Vector:
    return Vector(*(dr.opaque(Float, float(value)) for value in values))


def clamp(value: Float, low: float, high: Float) -> Float:
    return dr.fmin(dr.fmax(value, low), high)
