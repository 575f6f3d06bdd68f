"""The files in examples/, at a tiny size."""

import numpy as np
import yaml
from PIL import ExifTags, Image

from examples.compare_models import compare_models
from examples.count_ripe_fruit import count_ripe_fruit
from examples.yolo_dataset import GREENHOUSE, yolo_dataset
from tests.segmentation import tiny
from tests.segmentation.fixtures import kit  # noqa: F401
from tomatoforge.datasets import open_dataset


def test_a_custom_greenhouse_reaches_yolo_with_its_fruit(tmp_path):
    small = {"frames": 2, "frames_per_scene": 1, "size": "64x48", "crop.pool": 1, "site.rows.count": 1}
    views = {
        "camera.views": {"aisle": 0, "along": 0, "overview": 0, "macro": 0},
        "camera.truss_distance": 0.25,
    }
    description = yaml.safe_load(yolo_dataset(tmp_path, GREENHOUSE | small | views).read_bytes())
    assert (description["train"], description["val"]) == ("images/train", "images/validation")
    large = [f for frame in open_dataset(tmp_path / "renders") for f in frame.fruit if max(f.box[2:]) >= 8]
    assert sum(len(frame.fruit) for frame in open_dataset(tmp_path / "yolo")) == len(large) > 0


def test_three_models_are_compared_on_photos_that_none_has_seen(kit, tmp_path):  # noqa: F811
    done = compare_models(kit.renders, kit.real, tmp_path, kit.recipe("compact-lora", steps=4))
    assert {model: list(scores)[-1] for model, scores in done.scores.items()} == dict.fromkeys(
        ["renders-only", "with-photos", "blended"], "real:test"
    )
    assert len(done.comparisons) == 3 and not done.notes


def test_ripe_fruit_are_counted_in_upright_and_sideways_photos(kit, tmp_path):  # noqa: F811
    (photos := tmp_path / "Gewächshaus 2").mkdir()
    picture, exif = tiny.drawing(0).image, Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(picture).save(photos / "upright.png")
    Image.fromarray(np.rot90(picture)).save(photos / "sideways.JPG", exif=exif, quality=98, subsampling=0)
    (photos / "cut.jpg").write_bytes((photos / "sideways.JPG").read_bytes()[:900])
    counts = count_ripe_fruit(photos, tmp_path / "out", kit.trained("compact-lora"))
    assert counts == {"sideways.JPG": 1, "upright.png": 1}
