"""What is usable on this machine, and how to mend what is not."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from importlib.util import find_spec

from tomatoforge.core.errors import TomatoforgeError, require_extra

_RENDER = """
import sys
from tomatoforge.core.errors import TomatoforgeError
try:
    from tomatoforge.generator.embedded.runtime import DEVICE
except TomatoforgeError as error:
    sys.exit(str(error))
from tomatoforge.generator import portrait
from tomatoforge.lsystem import grow_plant
portrait(grow_plant(None, days=20, seed=0), (16, 16))
print(DEVICE)
"""
_EXTRAS = {
    "training and segmenting": ("train", "torch", "torchvision", "transformers", "peft", "accelerate"),
    "HEIC photos": ("heic", "pillow_heif"),
    "Unreal capture": ("unreal", "cosysairsim"),
    "Ray clusters": ("ray", "ray"),
}


@dataclass(frozen=True)
class Finding:
    subject: str
    usable: bool
    detail: str  # what was found, or the cure
    required: bool = False


def doctor() -> list[Finding]:
    """Try the renderer and look for each optional part. Nothing is downloaded."""
    findings = [_renderer(), *(_extra(subject, *names) for subject, names in _EXTRAS.items())]
    if find_spec("torch"):
        findings.append(_gpu())
    return [*findings, _sam3()]


def _renderer() -> Finding:
    # In a process of its own, since a faulty LLVM or driver aborts it.
    ran = subprocess.run([sys.executable, "-c", _RENDER], capture_output=True, text=True, check=False)
    complaint = ran.stderr.strip().rpartition("\n")[2]
    if ran.returncode:
        return Finding("renderer", False, complaint or f"crashed with status {ran.returncode}", required=True)
    return Finding("renderer", True, "; ".join(filter(None, (ran.stdout.strip(), complaint))), required=True)


def _extra(subject: str, extra: str, *modules: str) -> Finding:
    try:
        require_extra(extra, *modules)
    except TomatoforgeError as error:
        return Finding(subject, False, str(error))
    return Finding(subject, True, "installed")


def _gpu() -> Finding:
    import torch

    if torch.cuda.is_available():
        return Finding("GPU training", True, torch.cuda.get_device_name())
    if not shutil.which("nvidia-smi"):
        detail = f"no NVIDIA card; the compact model runs on the {os.cpu_count()} CPU cores"
    elif torch.version.cuda is None:
        detail = "there is an NVIDIA card, but this torch is CPU-only: install a CUDA build from pytorch.org"
    else:
        detail = f"torch cannot use the NVIDIA card: its driver must support CUDA {torch.version.cuda}"
    return Finding("GPU training", False, detail)


def _sam3() -> Finding:
    from huggingface_hub import try_to_load_from_cache

    if isinstance(try_to_load_from_cache("facebook/sam3", "config.json"), str):
        return Finding("SAM 3", True, "downloaded")
    advice = "gated: ask for access at https://huggingface.co/facebook/sam3, then run 'hf auth login'"
    return Finding("SAM 3", False, advice)
