import os
import signal
import socket
import subprocess
import sys
import time

import huggingface_hub
import pytest
import torch
from PIL import Image

from tests.segmentation.tiny import drawing
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.settings import commented_yaml
from tomatoforge.segmentation import find_model, load_predictor
from tomatoforge.training import train, trainer
from tomatoforge.training.running import read_training
from tomatoforge.training.settings import AugmentationSettings

AUGMENTED = {"augmentation": AugmentationSettings().model_dump()}


def assert_same_model(first, second, tolerance=0):
    states = [find_model(folder).build().state_dict() for folder in (first, second)]
    torch.testing.assert_close(*states, atol=tolerance, rtol=0)
    assert read_training(first).losses == pytest.approx(read_training(second).losses, abs=tolerance)


def before_step(monkeypatch, number, action):
    real_step = trainer.Trainer._step

    def step(self, batches):
        if self.progress.step + 1 == number:
            action(self)
        return real_step(self, batches)

    monkeypatch.setattr(trainer.Trainer, "_step", step)


def command(kit, folder, settings, *launcher):
    (folder / "recipe.yaml").write_text(commented_yaml(settings), encoding="utf-8")
    arguments = ["train", kit.renders, "--config", folder / "recipe.yaml", "--out", folder / "run"]
    return [sys.executable, *launcher, "-m", "tomatoforge", *map(str, arguments)]


def test_a_killed_run_resumes_exactly(kit, tmp_path):
    settings = kit.recipe("compact-lora", steps=30, save_minutes=0, **AUGMENTED)
    threads = {"OMP_NUM_THREADS": str(torch.get_num_threads())}
    with subprocess.Popen(command(kit, tmp_path, settings), env=os.environ | threads) as process:
        while process.poll() is None and not (tmp_path / "run/checkpoint.pt").exists():
            time.sleep(0.02)
        process.kill()
    assert (tmp_path / "run/checkpoint.pt").exists()
    with pytest.raises(TomatoforgeError, match="unfinished"):
        load_predictor(tmp_path / "run")
    with pytest.raises(TomatoforgeError, match=r"settings\.steps was 30 and is now 31"):
        train(kit.renders, tmp_path / "run", config=settings, steps=31)
    with pytest.raises(TomatoforgeError, match="was 4 frames"):
        train(kit.real, tmp_path / "run", config=settings)
    for name in ("run", "unbroken"):
        train(kit.renders, tmp_path / name, config=settings.model_copy(update={"save_minutes": 10}))
    assert_same_model(tmp_path / "run", tmp_path / "unbroken")
    assert not list((tmp_path / "run").glob("*checkpoint*"))


@pytest.mark.parametrize("preset", ["compact-lora", "deeplabv3plus", "sam3-full"])
def test_sigterm_saves_the_step_and_the_run_resumes_exactly(kit, tmp_path, monkeypatch, preset):
    (tmp_path / "photos").mkdir()
    Image.fromarray(drawing(30).image).save(tmp_path / "photos/a.png")
    options = {
        "config": kit.recipe(preset, checks=2, check_frames=1, **AUGMENTED),
        "steps": 6,
        "develop": kit.real,
    }
    options["unlabelled"] = tmp_path / "photos"
    usual_handler = signal.getsignal(signal.SIGTERM)
    train(kit.renders, tmp_path / "unbroken", **options)
    before_step(monkeypatch, 4, lambda _: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(TomatoforgeError, match="stopped and saved after step 4"):
        train(kit.renders, tmp_path / "run", **options)
    assert signal.getsignal(signal.SIGTERM) == usual_handler
    train(kit.renders, tmp_path / "run", **options)
    assert_same_model(tmp_path / "run", tmp_path / "unbroken")


def test_a_nan_loss_stops_the_run_and_keeps_the_last_good_checkpoint(kit, tmp_path, monkeypatch):
    before_step(monkeypatch, 3, lambda run: run.model.head.edges.metric.data.fill_(torch.nan))
    with pytest.raises(
        TomatoforgeError, match="not a number at step 3, and the last good checkpoint is kept"
    ):
        train(kit.renders, tmp_path, config=kit.recipe("compact-lora", save_minutes=0), steps=5)
    kept = torch.load(tmp_path / "checkpoint.pt")
    assert kept["progress"]["step"] == 2
    assert all(tensor.isfinite().all() for tensor in kept["model"].values())


def test_running_out_of_memory_names_the_settings_and_they_can_be_changed_in_place(
    kit, tmp_path, monkeypatch
):
    with monkeypatch.context() as patch:
        before_step(patch, 1, lambda _: torch.empty(2**58))
        with pytest.raises(TomatoforgeError, match=r"out of memory: lower `batch`.*gradient_checkpointing"):
            train(kit.renders, tmp_path, config=kit.recipe("compact-lora"), steps=1)
    assert train(kit.renders, tmp_path, config=kit.recipe("compact-lora", batch=1), steps=1).chosen_step == 1


def test_two_processes_learn_what_one_does_from_both_their_batches(kit, tmp_path):
    shared = {"steps": 6, "architecture": {"dropout": 0}}
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    launch = [
        "-m",
        "accelerate.commands.launch",
        "--multi_gpu",
        "--num_processes",
        "2",
        "--main_process_port",
        port,
    ]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
    subprocess.run(
        command(kit, tmp_path, kit.recipe("compact-lora", **shared), *launch),
        env=environment,
        check=True,
        timeout=120,
    )
    alone = train(
        kit.renders, tmp_path / "alone", config=kit.recipe("compact-lora", accumulation=2, **shared)
    )
    assert_same_model(tmp_path / "run", alone.folder, 2e-3)
    assert read_training(tmp_path / "run").scores == pytest.approx(alone.scores, abs=0.01)


def test_the_real_compact_model_trains_and_then_works_offline(kit, tmp_path, monkeypatch):
    overrides = {"short_side": 56, "crop": 56, "batch": 1, "checks": 0}
    train(kit.renders, tmp_path / "online", steps=2, overrides=overrides)
    monkeypatch.setattr(type(huggingface_hub.get_session()), "send", lambda *_, **__: pytest.fail("online"))
    offline = train(kit.renders, tmp_path / "offline", steps=2, overrides=overrides).folder
    assert load_predictor(offline)(drawing(0).image).semantic.shape == (112, 112)
    assert sum((offline / name).stat().st_size for name in find_model(offline).record.files) < 10e6
