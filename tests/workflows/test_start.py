import json
import os
import subprocess
import sys

import pytest

from tests.segmentation import tiny
from tomatoforge.datasets import write_dataset
from tomatoforge.workflows import doctor
from tomatoforge.workflows.demo import demo
from tomatoforge.workflows.preset_files import PRESETS, config


def run(*arguments, **environment):
    command = [sys.executable, "-m", "tomatoforge", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


@pytest.mark.parametrize(
    ("presets", "name"), [(presets, name) for presets in PRESETS.values() for name in presets.names()]
)
def test_every_preset_prints_as_a_file_that_loads_back(presets, name, tmp_path):
    (tmp_path / "mine.yaml").write_text(config(name), encoding="utf-8")
    assert presets.load(tmp_path / "mine.yaml").model_dump(mode="json") == presets.load(name).model_dump(
        mode="json"
    )


def test_a_mistake_is_one_line_and_a_failure():
    ran = run("config", "greenhous")
    assert (ran.returncode, ran.stderr) == (
        1,
        "error: unknown preset 'greenhous'; did you mean 'greenhouse'?\n",
    )


def test_help_imports_no_heavy_library():
    imported = run("--help", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "typer" in imported
    assert not [name for name in ("numpy", "pydantic", "torch", "mitsuba") if name in imported]


def test_doctor_names_the_cure_for_a_missing_llvm(tmp_path):
    ran = run("doctor", DRJIT_LIBLLVM_PATH=str(tmp_path / "absent.so"), TOMATOFORGE_DEVICE="cpu")
    assert ran.returncode == 1
    assert "apt install llvm" in ran.stdout
    assert "ok  training and segmenting" in ran.stdout


@pytest.mark.parametrize(
    ("card", "cuda", "advice"),
    [(True, None, "torch is CPU-only"), (True, "13.0", "must support CUDA 13.0"), (False, None, "no NVIDIA")],
)
def test_doctor_says_why_torch_has_no_gpu(monkeypatch, card, cuda, advice):
    monkeypatch.setattr("shutil.which", lambda name: name if card and name == "nvidia-smi" else None)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("torch.version.cuda", cuda)
    monkeypatch.setattr(doctor, "_renderer", lambda: doctor.Finding("renderer", True, ""))
    (finding,) = (each for each in doctor.doctor() if each.subject == "GPU training")
    assert not finding.usable and advice in finding.detail


def test_the_demo_runs_from_seed_to_page(tmp_path):
    tiny.save_dinov2(tmp_path / "dinov2")
    tiny.save_text_encoder(tmp_path / "text")
    photos = [tiny.drawing(number) for number in range(2)]
    write_dataset(tmp_path / "real", {"test": photos}, labelled=["fruit"], synthetic=False)
    generator = {"frames": 4, "frames_per_scene": 2, "size": (64, 48), "crop.pool": 1, "crop.days": 80}
    training = tiny.recipes(tmp_path)["compact-lora"] | {"steps": 4}
    changes = {"generator": generator, "training": training, "portrait_days": [20]}
    done = demo(tmp_path / "demo", tmp_path / "real", overrides=changes)

    (scores,) = done.evaluation.scores.values()
    page = done.page.read_text(encoding="utf-8")
    assert page.count("data:image/") == 5
    assert f"fruit IoU <b>{scores['real:test']['fruit']:.3f}</b>" in page
    assert "real" not in json.dumps(json.loads((done.model / "training.json").read_text())["data"])
    assert list((tmp_path / "demo" / "plants").glob("*.obj"))


def test_generating_imports_nothing_from_the_extras(tmp_path):
    small = ["--frames=1", "--set=size=32x24", "--set=crop.plants=dwarf", "--set=site.rows.plants_per_row=1"]
    ran = run("generate", f"--out={tmp_path}", *small, PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert ran.returncode == 0 and "mitsuba" in imported
    assert not imported & {
        "torch",
        "transformers",
        "sklearn",
        "ray",
        "cosysairsim",
        "datasets",
        "pillow_heif",
    }
