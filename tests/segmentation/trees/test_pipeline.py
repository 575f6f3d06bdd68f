import csv
import json

import numpy as np
import pytest
import torch
import transformers
from typer.testing import CliRunner

from tests.datasets.labelled import coco as coco_file
from tests.datasets.labelled import save_text
from tests.segmentation.trees import rows
from tomatoforge.cli.main import app
from tomatoforge.core.classes import TREE_CLASSES
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets import decode_rle, read_label_image, write_dataset
from tomatoforge.segmentation import find_model
from tomatoforge.segmentation.trees import TREE_PRESETS, Prompt, TreeSeparator, trees
from tomatoforge.segmentation.trees.mask_files import MaskFiles
from tomatoforge.segmentation.trees.networks import DepthEstimator, Sam
from tomatoforge.segmentation.video import Video, write_video
from tomatoforge.training import train


@pytest.fixture
def sam(tmp_path_factory):
    return rows.sam(tmp_path_factory.getbasetemp(), "sam2")


def separator(sam, **changes):
    return TreeSeparator(TREE_PRESETS.load(None, {"sam": sam, "precision": "fp32", **changes}))


def table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize("kind", ["sam", "sam2", "sam_hq"])
def test_sam_agrees_with_the_librarys_own_route_and_encodes_once(kind, tmp_path_factory):
    folder, photo = rows.sam(tmp_path_factory.getbasetemp(), kind), rows.row().image[:84]
    sam, points, encoded = Sam(folder, "fp32"), np.array([[30.0, 40], [120, 60]]), []
    sam.network.vision_encoder.register_forward_hook(lambda *_: encoded.append(1))
    logits = sam(photo, [Prompt(points[:1], points[1:]), Prompt(box=points)])
    assert sam(photo.copy(), [Prompt()]).shape == (1, 84, rows.WIDTH) and len(encoded) == 1

    processor = (transformers.Sam2Processor if kind == "sam2" else transformers.SamProcessor)(sam.processor)
    asked = (
        {"input_points": [[points.tolist()]], "input_labels": [[[1, 0]]]},
        {"input_boxes": [[[30, 40, 120, 60]]]},
    )
    for ours, prompt in zip(logits, asked, strict=True):
        inputs = processor(images=photo, return_tensors="pt", **prompt)
        sizes = [inputs.pop(name) for name in ("original_sizes", "reshaped_input_sizes") if name in inputs]
        with torch.no_grad():
            masks = sam.network(**inputs, multimask_output=False).pred_masks
        theirs = processor.post_process_masks(masks, *sizes, binarize=False)[0][0, 0].numpy()
        assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.98  # they enlarge in two steps


def test_the_command_writes_masks_coco_and_sizes_and_resumes(sam, tmp_path):
    rows.save_row(tmp_path)
    rows.save_row(tmp_path, "=lacks depth")
    (tmp_path / "depth" / "=lacks depth.png").unlink()
    (tmp_path / "photos" / "broken.jpg").write_bytes(b"no")
    out = tmp_path / "out"
    command = ["trees", str(tmp_path / "photos"), "--out", str(out), "--sam", sam]
    command += ["--trunks", str(tmp_path / "trunks"), "--depth", str(tmp_path / "depth")]
    assert "Found 3 trees in 1 of 3" in CliRunner().invoke(app, command).output

    mask = read_label_image(out / "masks" / "a.png")
    assert np.array_equal(mask, rows.row().plant_instance * (rows.row().plant_instance < 4))
    assert set(read_label_image(out / "trunks" / "a.png").ravel()) == {0, 1, 2, 3}
    first = table(out / "trees.csv")[0]
    sizes = [int(first[f"{name}_pixels"]) for name in ("height", "width", "area")]
    assert sizes == [104 - 8, 45, (mask == 1).sum()]
    annotations = json.loads((out / "trees.json").read_bytes())["annotations"]
    assert np.array_equal(decode_rle(annotations[2]["segmentation"]), mask == 3)
    assert [row["photo"] for row in table(out / "counts.csv") if row["error"]] == [
        "'=lacks depth.png",
        "broken.jpg",
    ]

    written = (out / "masks" / "a.png").stat().st_mtime_ns
    assert CliRunner().invoke(app, command).exit_code == 0
    assert (out / "masks" / "a.png").stat().st_mtime_ns == written
    assert "strategy was foliage" in str(
        CliRunner().invoke(app, [*command, "--strategy", "diamond"]).exception
    )


def test_a_video_with_frames_that_show_no_trunk(sam, tmp_path):
    write_video(tmp_path / "walk.mp4", (rows.row(number).image for number in range(4)), 10)
    (tmp_path / "yolo").mkdir()
    (tmp_path / "yolo" / "000002.txt").write_text("0 0.5 0.8 0.05 0.3 0.9\n")
    settings = {"sam": sam, "trunks.files": tmp_path / "yolo", "height": 90}
    done = trees(tmp_path / "walk.mp4", tmp_path / "out", every=2, config="diamond", overrides=settings)
    assert not done.failed and not done.photos[0].trees
    assert [read_label_image(path).max() for path in sorted((tmp_path / "out" / "trunks").iterdir())] == [
        0,
        1,
    ]
    assert len(list(Video(tmp_path / "out" / "overlay.mp4"))) == 2


def test_prompts_and_heights_are_in_the_pixels_of_a_large_photo(sam, tmp_path):
    (tmp_path / "big.txt").write_text("0 0.5 0.75 0.02 0.25")
    found = separator(sam, strategy="diamond", height=1200, **{"trunks.files": tmp_path})
    row = found(np.zeros((1600, 2048, 3), np.uint8), "big.jpg")
    assert row.trees.shape == (1600, 2048)
    assert row.prompts[0].on[:2] == pytest.approx(np.array([(1024, 1400), (1024, 200)]), abs=2.5)


def test_masks_coco_and_yolo_give_the_same_trunks(tmp_path):
    mask = np.zeros((100, 200), bool)
    mask[50:90, 20:30] = True
    rows.save(tmp_path / "masks" / "Row 1" / "a_mask.png", np.uint8(255) * mask)
    rows.save(tmp_path / "masks" / "Row 2" / "a_mask.png", np.uint8(255) * ~mask)
    (tmp_path / "yolo").mkdir()
    (tmp_path / "yolo" / "a.txt").write_bytes(b"\xef\xbb\xbf1 0.125 0.7 0.05 0.4\r\n0 0.5 0.5 0.1 0.1\r\n")
    with pytest.raises(TomatoforgeError, match="none is named trunk"):
        MaskFiles(tmp_path / "yolo", "trunk")
    (tmp_path / "yolo" / "classes.txt").write_text("pole\nTree trunk\n")
    coco = {
        "images": [{"id": 1, "file_name": "Row 1\\A.JPG", "width": 200, "height": 100}],
        "annotations": [
            {"image_id": 1, "category_id": 1, "segmentation": [[20, 50, 30, 50, 30, 90, 20, 90]]}
        ],
        "categories": [{"id": 1, "name": "tronc"}],
    }
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    for source in ("masks", "yolo", "coco.json"):
        (found,) = MaskFiles(tmp_path / source, "trunk").read("Row 1/a.jpg", 100, 200)
        assert np.array_equal(found.mask, mask)
    for photo, size, message in [
        ("a.jpg", 100, "several"),
        ("b.jpg", 100, "nothing for"),
        ("Row 1/a", 9, "is 200×100"),
    ]:
        with pytest.raises(TomatoforgeError, match=message):
            list(MaskFiles(tmp_path / "masks", "trunk").read(photo, size, 200))


def test_a_photo_gets_no_other_photos_trunks_and_loses_none_of_its_own(tmp_path):
    def trunks(source, photo):
        return len(list(MaskFiles(tmp_path / source, "trunk").read(photo, 8, 8)))

    for name, text in (("x/1", "0 0.5 0.5 0.2 0.2"), ("y/2", ""), ("y/3", "trunk 0.5 0.5 0.2 0.2")):
        save_text(tmp_path / f"yolo/{name}.txt", text)
    assert (trunks("yolo", "x/1.jpg"), trunks("yolo", "y/1.jpg")) == (1, 0)
    with pytest.raises(TomatoforgeError, match=r"3\.txt"):
        trunks("yolo", "y/3.jpg")
    save_text(tmp_path / "yolo/classes.txt", "tree")
    with pytest.raises(TomatoforgeError, match="none is named trunk"):
        trunks("yolo", "x/1.jpg")

    rows.save(tmp_path / "masks/a_mask.png", np.eye(8, dtype=np.uint8))
    save_text(tmp_path / "masks/notes.txt", "")
    assert trunks("masks", "a.jpg") == 1
    rows.save(tmp_path / "masks/a_depth.png", np.ones((8, 8), np.uint8))
    for name in ("old", "new"):
        save_text(tmp_path / f"coco/{name}.json", coco_file({"a.jpg": []}))
    for source in ("masks", "coco"):
        with pytest.raises(TomatoforgeError, match="several entries"):
            trunks(source, "a.jpg")


def test_only_the_foliage_strategy_can_do_without_sam(tmp_path):
    found, frame = separator(None, **rows.save_row(tmp_path)), rows.row()
    assert np.array_equal(found(frame.image, "a").trees, frame.plant_instance * (frame.plant_instance < 4))
    with pytest.raises(TomatoforgeError, match="only the foliage strategy"):
        separator(None, strategy="diamond")


def test_points_from_a_spreadsheet(sam, tmp_path):
    path = tmp_path / "points.csv"
    path.write_text(
        "Photo;X;Y;Tree;Label\na.png;90,5;40;b;\na.png;30;40;a;1\na.png;90;40;a;0\nb.png;900;1;;\n"
    )
    found = separator(sam, strategy="points", points=path)
    left, right = found(rows.row().image, "a.png").prompts
    assert (left.on.tolist(), left.off.tolist(), right.on.tolist()) == ([[30, 40]], [[90, 40]], [[90.5, 40]])
    assert not found(rows.row().image, "c.png").trees.any()
    with pytest.raises(TomatoforgeError, match="outside b"):
        found(rows.row().image, "b.png")
    for row, message in (('"1,200",40', "thousands or decimals"), ("90,5,40", "line 2 has more values")):
        path.write_text(f"photo,x,y\na.png,{row}\n")
        with pytest.raises(TomatoforgeError, match=message):
            separator(sam, strategy="points", points=path)


def test_grounding_dino_gives_boxes_for_trees_and_trunks(sam, tmp_path):
    grounding = {"model": rows.grounding_dino(tmp_path), "threshold": 0}
    row = separator(sam, strategy="boxes", grounding=grounding)(rows.row().image)
    assert row.prompts and all((p.box >= 0).all() and (p.box[0] < p.box[1]).all() for p in row.prompts)
    grounded = separator(sam, strategy="diamond", height=50, grounding=grounding, trunks={"grounded": True})
    row = grounded(rows.row().image)
    assert len(row.prompts) == len(row.trunks) > 0


@pytest.mark.parametrize(("kind", "nearness"), [("relative", 2), ("metric", 0.5)])
def test_estimated_depth_becomes_nearness(kind, nearness, sam, tmp_path):
    model, photo = rows.depth_anything(tmp_path, kind), rows.row().image
    assert DepthEstimator(model)(photo) == pytest.approx(np.full(photo.shape[:2], nearness), abs=1e-4)
    changes = {"trunks.files": rows.save_row(tmp_path)["trunks.files"], "vegetation.depth_model": model}
    assert separator(sam, **changes)(photo, "a").trees[0, list(rows.TRUNKS)].tolist() == [1, 2, 3]


def test_another_kind_of_model_is_refused_before_any_photo(kit, tmp_path):
    settings = rows.save_row(tmp_path) | {"sam": str(kit.folder / "dinov2")}
    with pytest.raises(TomatoforgeError, match="dinov2 model, not a SAM"):
        trees(tmp_path / "photos", tmp_path / "out", overrides=settings)


def test_training_on_an_orchard_makes_a_model_of_the_nearest_row(kit, sam, tmp_path):
    write_dataset(
        tmp_path / "orchard", {"train": map(rows.row, range(3))}, classes=TREE_CLASSES, lossless=True
    )
    train(tmp_path / "orchard", tmp_path / "model", config=kit.recipe("compact-lora"), steps=60)
    row = separator(sam, model=str(tmp_path / "model"))(rows.row().image)
    assert [np.nonzero(mask)[1].mean() for mask in row.trunks.masks()] == pytest.approx(rows.TRUNKS, abs=3)
    assert row.trees[40, list(rows.TRUNKS)].tolist() == [1, 2, 3] and not row.trees[78, 56]

    small = {"architecture": {"encoder_name": "tu-test_resnet"}, "crop": 64, "short_side": 64, "batch": 2}
    train(tmp_path / "orchard", tmp_path / "fpn", "fpn", steps=1, overrides=small)
    assert find_model(tmp_path / "fpn").record.classes == ("background", "crown", "trunk")


def test_the_ready_model_is_whole():
    assert set(find_model("trunks").record.prompts) == {"crown", "trunk"}
