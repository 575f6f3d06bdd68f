import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from tests.segmentation.tiny import drawing
from tomatoforge.cli.main import app
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets import open_dataset
from tomatoforge.segmentation import segment
from tomatoforge.segmentation.runs import output_names
from tomatoforge.segmentation.video import Video, write_video


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path / "photos"
    (folder / "row 2").mkdir(parents=True)
    for number, name in enumerate(["a.bmp", "a.png", "row 2/a.png", "=1+1 & #.png"]):
        Image.fromarray(drawing(number).image).save(folder / name)
    (folder / "broken.jpg").write_bytes(b"not a photo")
    return folder


def test_a_folder_of_awkward_photos(kit, photos, tmp_path):
    out = tmp_path / "results"
    ran = CliRunner().invoke(
        app, ["segment", str(photos), "--model", str(kit.trained("compact-lora")), "--out", str(out)]
    )
    assert ran.exit_code == 0
    assert "broken.jpg cannot be read" in ran.stderr
    assert "Segmented 4 of 5" in ran.stdout
    assert f"count is in {out / 'counts.csv'}" in ran.stdout
    table = {row["photo"]: row for row in rows(out / "organs.csv")}
    for number, (photo, mask) in enumerate(
        [("a.bmp", "a.png"), ("a.png", "a.png.png"), ("row 2/a.png", "row 2/a.png")]
    ):
        semantic = np.array(Image.open(out / "masks" / mask))
        assert np.mean(semantic == drawing(number).semantic) > 0.98
        assert table[photo]["mask"] == f"masks/{mask}"
        assert int(table[photo]["leaf_pixels"]) == np.count_nonzero(semantic == 1)
        assert float(table[photo]["fruit_confidence"]) > 0.9
    assert "cannot be read" in table["broken.jpg"]["error"]
    assert "'=1+1 & #.png" in table
    assert 'src="overlays/%3D1%2B1%20%26%20%23.jpg"' in (out / "index.html").read_text()
    assert {(row["fruit"], row["green"], row["fully_ripened"]) for row in rows(out / "counts.csv")} == {
        ("2", "1", "1")
    }
    assert [float(row["diameter_pixels"]) for row in rows(out / "fruit.csv")] == pytest.approx(
        [34] * 8, abs=3
    )


def test_the_coco_file_opens_as_a_dataset(kit, photos, tmp_path):
    (photos / "a.bmp").unlink()
    segment(photos, tmp_path / "results", kit.trained("compact-lora"))
    (tmp_path / "results" / "fruit.json").rename(photos / "fruit.json")
    frame = open_dataset(photos).read(0)
    assert sorted(label.ripeness_class for label in frame.fruit) == ["fully_ripened", "green"]


def test_a_sideways_photo_gets_an_upright_mask(kit, tmp_path):
    frame, exif = drawing(1, width=126), Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(frame.image)).save(tmp_path / "side.jpg", exif=exif, quality=98, subsampling=0)
    segment(tmp_path / "side.jpg", tmp_path / "results", kit.trained("compact-lora"))
    assert np.mean(np.array(Image.open(tmp_path / "results/masks/side.png")) == frame.semantic) > 0.9


def test_running_again_does_only_what_is_missing_or_changed(kit, photos):
    out, model = photos / "results", kit.trained("compact-lora")
    first = segment(photos, out, model)
    times = {path: path.stat().st_mtime_ns for path in (out / "masks").rglob("*.png")}
    (out / "overlays" / "a.jpg").unlink()
    Image.fromarray(drawing(9).image).save(photos / "row 2" / "a.png")
    second = segment(photos, out, model)
    redone = {
        path.relative_to(out).as_posix() for path, time in times.items() if path.stat().st_mtime_ns != time
    }
    assert redone == {"masks/a.png", "masks/row 2/a.png"}
    assert second.photos[:-1] == first.photos[:-1]
    assert second.photos[-1] != first.photos[-1]


def test_other_results_and_the_users_files_are_never_overwritten(kit, photos, tmp_path):
    segment(photos, tmp_path / "results", kit.trained("compact-lora"))
    with pytest.raises(TomatoforgeError, match=r"another run's results \(weights was"):
        segment(photos, tmp_path / "results", kit.trained("compact-full"))
    with pytest.raises(TomatoforgeError, match="already holds other files"):
        segment(photos, photos / "row 2", kit.trained("compact-lora"))
    (tmp_path / "empty").mkdir()
    with pytest.raises(TomatoforgeError, match="holds no photos"):
        segment(tmp_path / "empty", tmp_path / "other", kit.trained("compact-lora"))


def test_names_never_collide():
    paths = map(Path, ["A.jpg", "a.jpg", "a.jpg.png", "b/a.jpg"])
    assert output_names(list(paths)) == ["A", "a.jpg-2", "a.jpg", "b/a"]


def test_a_new_phrase_gets_the_next_free_value(kit, photos, tmp_path):
    segment(photos / "a.png", tmp_path / "results", kit.sam3, prompts=["stem", "drip line"])
    assert json.loads((tmp_path / "results/segmentation.json").read_text())["classes"][4:] == [
        "fruit",
        "drip line",
    ]
    assert "drip line_pixels" in rows(tmp_path / "results/organs.csv")[0]


def test_a_video_gives_counts_for_each_frame_and_an_overlay_video(kit, tmp_path):
    write_video(tmp_path / "walk.mp4", (drawing(number).image for number in range(7)), 12)
    segment(tmp_path / "walk.mp4", tmp_path / "results", kit.trained("compact-lora"), every=3)
    counts = [(row["photo"], row["fruit"]) for row in rows(tmp_path / "results/counts.csv")]
    assert counts == [("000000", "2"), ("000003", "2"), ("000006", "2")]
    overlay = Video(tmp_path / "results/overlay.mp4")
    assert (len(list(overlay)), overlay.rate) == (3, 4)
    (tmp_path / "cut.mp4").write_bytes(b"no video")
    with pytest.raises(TomatoforgeError, match="cannot be read as a video"):
        segment(tmp_path / "cut.mp4", tmp_path / "other", kit.trained("compact-lora"))
