import re
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

from tests.datasets.frames import contents, drawn_frame
from tests.datasets.labelled import coco_folder, outlined
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets import inspect_dataset, write_dataset
from tomatoforge.datasets.inspection.statistics import Statistics

SOUND = drawn_frame(1)
FIRST, SECOND = SOUND.fruit


@pytest.fixture
def faults(tmp_path, monkeypatch):
    monkeypatch.setattr(Statistics, "charts", lambda self: {})  # they take most of the time
    return lambda folder: "\n".join(inspect_dataset(folder, tmp_path / "page.html").faults)


def test_a_sound_dataset_gets_a_self_contained_page_and_is_not_touched(stored, tmp_path):
    before = contents(stored)
    result = inspect_dataset(stored, tmp_path / "report")
    assert (result.faults, result.frames, result.fruit) == ((), {"train": 5, "validation": 2}, 14)
    assert result.class_shares["stem"] == pytest.approx(3 * 44 / (64 * 48))
    page = result.page.read_text("utf-8")
    assert all(word in page for word in ("Fruit size", "Ripeness", "Occlusion"))
    assert {source[:5] for source in re.findall('src="([^"]*)', page)} == {"data:"}
    assert contents(stored) == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"image": np.full_like(SOUND.image, 40)}, "picture is blank"),
        ({"depth": 0 * SOUND.depth}, "depth is blank"),
        ({"semantic": 0 * SOUND.semantic}, "semantic is blank"),
        ({"semantic": None}, "semantic is missing"),
        ({"fruit_instance": np.roll(SOUND.fruit_instance, 1, 1)}, "semantic and fruit_instance disagree"),
        ({"plant_instance": np.maximum(SOUND.plant_instance, 1)}, "calls background"),
        ({"fruit": (FIRST,)}, "different objects"),
        ({"fruit": (replace(FIRST, box=SECOND.box), SECOND)}, "does not fit its mask"),
        ({"fruit": (replace(FIRST, amodal=SECOND.amodal), SECOND)}, "outside its amodal mask"),
        ({"id": "00000000"}, "several frames with the id"),
    ],
)
def test_a_faulty_frame_is_named(tmp_path, faults, change, message):
    write_dataset(tmp_path / "set", {"train": [drawn_frame(0), replace(SOUND, **change)]})
    found = faults(tmp_path / "set")
    assert message in found and "00000000 in train" not in found


def test_missing_truncated_and_corrupted_shards_are_all_found(stored, faults):
    first, second, third = sorted(stored.glob("data/train/*"))
    first.unlink()
    second.write_bytes(second.read_bytes()[:-100])
    data = bytearray(third.read_bytes())
    data[data.index(b"JFIF") + 900] ^= 1  # would still decode
    third.write_bytes(data)
    found = faults(stored)
    assert "1 of 4 shards are missing (000000)" in found and str(stored) not in found
    assert "000001.parquet is damaged" in found and "000002.parquet is damaged" in found


def test_a_resized_copy_or_a_shared_scene_is_a_leak(tmp_path, faults):
    large = drawn_frame(1, size=(128, 96))
    copy = replace(large, id="copy", image=cv2.resize(SOUND.image, (128, 96), interpolation=cv2.INTER_CUBIC))
    splits = {"train": [SOUND, drawn_frame(2, scene=4)], "test": [drawn_frame(3, scene=4), copy]}
    assert faults(write_dataset(tmp_path / "set", splits)).splitlines() == [
        "scene 4 is in both train and test",
        "00000001 in train and copy in test are the same picture",
    ]


def test_names_stay_text_and_a_users_page_is_not_overwritten(tmp_path, faults):
    write_dataset(tmp_path / "set", {"train": [replace(SOUND, id="<script>")]})
    assert faults(tmp_path / "set") == faults(tmp_path / "set") == ""
    assert "<script>" not in (tmp_path / "page.html").read_text("utf-8")
    (tmp_path / "page.html").write_text("mine")
    with pytest.raises(TomatoforgeError, match="not an earlier inspection"):
        faults(tmp_path / "set")


def test_the_command_fails_on_an_unreadable_real_photo(tmp_path):
    (coco_folder(tmp_path / "real", outlined("fruit")) / "a.png").write_bytes(b"\x89PNG")
    command = [sys.executable, "-m", "tomatoforge", "inspect", "real"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (
        result.returncode == 1
        and "a.png cannot be read" in result.stdout
        and "Traceback" not in result.stderr
    )
    assert (tmp_path / "real-inspection.html").exists()
