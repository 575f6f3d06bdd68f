"""The general readers, on a user's own labels."""

import pickle
import re

import cv2
import numpy as np
import pytest
from pycocotools import mask as coco_mask

from tests.datasets.labelled import (
    coco,
    coco_folder,
    outlined,
    picture,
    save_image,
    save_text,
    square,
    square_mask,
    voc,
)
from tomatoforge.core.classes import FRUIT, LEAF, TREE_CLASSES, TRUNK
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets import NOT_SEPARATED, dataset_splits, open_dataset

MASK = square_mask(2, 3, 10)
COMPRESSED = {
    "size": [30, 40],
    "counts": coco_mask.encode(np.asfortranarray(MASK, np.uint8))["counts"].decode(),
}
UNCOMPRESSED = {"size": [30, 40], "counts": [63, *[10, 20] * 9, 10, 857]}


@pytest.mark.parametrize("segmentation", [[square(2, 3, 10)], COMPRESSED, UNCOMPRESSED])
def test_polygons_and_both_forms_of_rle_give_one_mask(tmp_path, segmentation):
    dataset = open_dataset(coco_folder(tmp_path, {"name": "Tomato", "segmentation": segmentation}))
    (frame,) = pickle.loads(pickle.dumps(dataset))
    assert np.array_equal(frame.fruit_instance, MASK) and np.array_equal(frame.semantic, MASK * FRUIT)
    assert frame.fruit[0].box == (2, 3, 10, 10)


def test_polygons_cover_the_pixels_that_pycocotools_gives(tmp_path):
    polygon = [[3.3, 1.9, 35.1, 7.7, 44.0, 20.5, 12.6, 28.2]]
    (frame,) = open_dataset(coco_folder(tmp_path, {"name": "fruit", "segmentation": polygon}))
    expected = coco_mask.frPyObjects(polygon, 30, 40)[0]
    assert coco_mask.encode(np.asfortranarray(frame.fruit_instance, np.uint8)) == expected


def test_overlaps_keep_the_smaller_fruit_and_crowds_are_not_separated(tmp_path):
    shapes = outlined("fruit", 4, 4, 3), outlined("fruit"), outlined("fruit", 0, 0, 20, iscrowd=1)
    (frame,) = open_dataset(coco_folder(tmp_path, *shapes))
    assert [np.count_nonzero(frame.fruit_instance == value) for value in (1, 2, NOT_SEPARATED)] == [
        9,
        91,
        300,
    ]
    assert len(frame.fruit) == 2


def test_a_box_set_keeps_its_crowds_apart(tmp_path):
    boxes = {"name": "fruit", "bbox": [1, 1, 4, 4]}, {"name": "fruit", "bbox": [9, 9, 20, 9], "iscrowd": 1}
    (frame,) = open_dataset(coco_folder(tmp_path, *boxes))
    assert [fruit.box for fruit in frame.fruit] == [(1, 1, 4, 4)] and frame.crowd_boxes == ((9, 9, 20, 9),)


def test_a_fruit_without_its_mask_never_becomes_background(tmp_path):
    photos = {"a.png": [outlined("fruit")] * 2, "b.png": [{"name": "fruit", "bbox": [1, 1, 4, 4]}]}
    for name in photos:
        save_image(tmp_path / name)
    dataset = open_dataset(save_text(tmp_path / "labels.json", coco(photos)))
    assert dataset.ids == ["a"] and "b.png" in dataset.notes[0]


def test_a_category_without_masks_is_not_labelled(tmp_path):
    content = coco({"a.png": [outlined("fruit")]})
    content["categories"] += [{"id": 50, "name": "leaf"}, {"id": 51, "name": "my-project"}]
    save_text(coco_folder(tmp_path) / "labels.json", content)
    assert open_dataset(tmp_path).labelled == ("fruit",)


def test_an_unknown_name_shows_a_mapping_that_works(tmp_path):
    coco_folder(tmp_path, outlined("Blatt: grün"))
    with pytest.raises(TomatoforgeError, match=r"tomatoforge\.yaml") as error:
        open_dataset(tmp_path)
    assert open_dataset(tmp_path, names={"blatt: GRÜN": "ignore"}).labelled == ()
    save_text(
        tmp_path / "tomatoforge.yaml", re.search("`(.*)`", str(error.value))[1].replace("CLASS", "leaf")
    )
    assert np.array_equal(open_dataset(tmp_path).read(0).semantic, MASK * LEAF)


def test_options_can_lie_outside_the_dataset(tmp_path):
    coco_folder(tmp_path / "theirs", outlined("x"), outlined("stem", 20))
    text = "folder: theirs\nnames: {x: green}\nlabelled: [fruit]\nterms: Ours; CC BY 4.0."
    dataset = open_dataset(save_text(tmp_path / "mine.yaml", text))
    assert (dataset.name, dataset.labelled, dataset.terms) == ("theirs", ("fruit",), "Ours; CC BY 4.0.")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_backslashes_case_and_byte_order_marks_change_nothing(tmp_path, encoding):
    for site, seed in (("north", 1), ("south", 2)):
        save_image(tmp_path / site / "A.PNG", picture(seed))
    photos = {r"D:\work\south\a.png": [outlined("fruit")], r"north\a.png": [], r"east\a2.png": []}
    save_text(tmp_path / "labels.json", coco(photos), encoding)
    south, north = dataset = open_dataset(tmp_path)
    assert np.array_equal(south.image, picture(2)) and south.fruit and not north.fruit
    assert dataset.ids == ["south/A.PNG", "north/A.PNG"] and "a2.png" in dataset.notes[0]


def test_labels_never_land_on_another_splits_photo(tmp_path):
    for name in ("train/1.png", "test/2.png"):
        save_image(tmp_path / name)
    save_text(tmp_path / "train.json", coco({"1.png": [outlined("fruit")]}))
    save_text(tmp_path / "test.json", coco({"1.png": [outlined("fruit")], "2.png": []}))
    save_text(tmp_path / "everything.json", coco({"1.png": [], "2.png": []}))
    assert open_dataset(tmp_path, "test").ids == ["2"] and len(open_dataset(tmp_path)) == 2


def test_ambiguous_photos_and_labels_are_errors(tmp_path):
    save_text(coco_folder(tmp_path / "twice") / "old.json", coco({"a.png": []}))
    with pytest.raises(TomatoforgeError, match="labelled twice"):
        open_dataset(tmp_path / "twice")
    for name in ("x/a.png", "y/a.png"):
        save_image(tmp_path / "either" / name)
    with pytest.raises(TomatoforgeError, match="could label either"):
        open_dataset(save_text(tmp_path / "either/labels.json", coco({"a.png": []})))


def test_a_path_in_a_label_file_cannot_leave_the_dataset(tmp_path):
    outside = save_image(tmp_path / "private.png")
    save_text(tmp_path / "set/labels.json", coco({"../private.png": [], str(outside): []}))
    with pytest.raises(TomatoforgeError, match="none of their photos"):
        open_dataset(tmp_path / "set")


def test_a_size_that_disagrees_names_the_photo(tmp_path):
    save_image(coco_folder(tmp_path, outlined("fruit")) / "a.png", np.rot90(picture()))
    with pytest.raises(TomatoforgeError, match=r"a\.png is 30×40 .* drawn on 40×30"):
        open_dataset(tmp_path).read(0)


@pytest.mark.parametrize("layout", ["{kind}/{split}", "{split}/{kind}"])
def test_yolo_polygons_in_both_layouts(tmp_path, layout):
    row = "1 " + " ".join(map(str, np.divide(square(2, 3, 10), [40, 30] * 4)))
    for split, text in (("train", row + "\r\n"), ("valid", "")):
        save_image(tmp_path / layout.format(kind="images", split=split) / "a.b.jpg")
        save_text(tmp_path / layout.format(kind="labels", split=split) / "a.b.txt", text, "utf-8-sig")
    save_text(tmp_path / "data.yaml", "names: [leaf, Ripe]")
    save_text(tmp_path / "README.txt", "2 splits, exported today")
    assert dataset_splits(tmp_path) == ("train", "validation")
    train, validation = open_dataset(tmp_path)
    assert np.array_equal(train.fruit_instance, MASK) and train.fruit[0].ripeness_class == "fully_ripened"
    assert not validation.semantic.any()


def test_yolo_boxes_without_names_are_mapped_by_number(tmp_path):
    save_image(tmp_path / "a.jpg")
    save_text(tmp_path / "a.txt", "0 0.25 0.5 0.5 0.2 0.75")
    with pytest.raises(TomatoforgeError, match='"0": CLASS'):
        open_dataset(tmp_path)
    save_text(tmp_path / "tomatoforge.yaml", "names: {0: fruit}")
    (fruit,) = open_dataset(tmp_path).read(0).fruit
    assert fruit.box == pytest.approx((0, 12, 20, 6)) and fruit.score == 0.75


@pytest.mark.parametrize("row", ["fruit 0.5 0.5 0.1 0.1", "0 20 15 4 4", "0 0,5 0,5 0,1 0,1", "0 0.5 0.5"])
def test_a_malformed_yolo_row_is_an_error_that_names_its_file(tmp_path, row):
    for name, text in (("a", "0 0.5 0.5 0.1 0.1"), ("b", row)):
        save_image(tmp_path / f"{name}.jpg")
        save_text(tmp_path / f"{name}.txt", text)
    with pytest.raises(TomatoforgeError, match=r"b\.txt"):
        open_dataset(tmp_path, names={"0": "fruit"})


def test_voc_splits_come_from_its_lists(tmp_path):
    for name in "abc":
        save_image(tmp_path / f"JPEGImages/{name}.jpg")
        save_text(tmp_path / f"Annotations/{name}.xml", voc(("tomato", 0, 1, 1, 5, 5)), "utf-8-sig")
    for split, names in (("train", "a"), ("val", "b"), ("trainval", "a\nb")):
        save_text(tmp_path / f"ImageSets/Main/{split}.txt", names)
    ids = {split: open_dataset(tmp_path, split).ids for split in dataset_splits(tmp_path)}
    assert ids == {"train": ["a"], "validation": ["b"], "other": ["c"]}


def test_labelme_groups_pieces_and_draws_circles(tmp_path):
    shapes = [
        {"label": "fruit", "points": np.reshape(square(left, 0, 3), (4, 2)).tolist(), "group_id": 0}
        for left in (0, 5)
    ]
    shapes += [{"label": "fruit", "points": [[25, 15], [25, 25]], "shape_type": "circle", "group_id": None}]
    save_image(tmp_path / "a.jpg")
    save_text(
        tmp_path / "a.json",
        {"shapes": shapes, "imagePath": r"..\old.jpg", "imageWidth": 40, "imageHeight": 30},
    )
    areas = np.bincount(open_dataset(tmp_path).read(0).fruit_instance.ravel())
    assert areas[1] == 18 and areas[2] == pytest.approx(100 * np.pi, rel=0.03)


@pytest.mark.parametrize(
    ("mask", "name", "table"),
    [
        (MASK * np.uint8(2), "classes.txt", "background\nignore\nfruit"),
        (MASK * np.uint8(255), "tomatoforge.yaml", "values: {255: fruit}"),
        (MASK[..., None] * np.uint8([255, 255, 255]), "tomatoforge.yaml", "values: {255: fruit}"),
        (MASK[..., None] * np.uint8([255, 0, 9]), "tomatoforge.yaml", 'values: {"#ff0009": fruit}'),
        (MASK[..., None] * np.uint8([0, 9, 0]), "labelmap.txt", "# a\nbackground:0,0,0::\nfruit:0,9,0::"),
    ],
)
def test_class_masks_need_their_values_named(tmp_path, mask, name, table):
    save_image(tmp_path / "images/a.jpg")
    save_image(tmp_path / "masks/a.png", mask)
    with pytest.raises(TomatoforgeError, match="nothing says what their values are"):
        open_dataset(tmp_path)
    save_text(tmp_path / name, table)
    dataset = open_dataset(tmp_path)
    assert np.array_equal(dataset.read(0).semantic, MASK * FRUIT) and dataset.labelled == ("fruit",)
    save_image(tmp_path / "masks/a.png", MASK * np.uint8(77))
    with pytest.raises(TomatoforgeError, match="77: CLASS"):
        dataset.read(0)


@pytest.mark.parametrize("place", ["labels/{}.tif", "images/{}_labels.tif"])
def test_napari_label_images_give_trees_with_a_site(tmp_path, place):
    values = MASK * 4 + square_mask(20, 0, 5) * 70000
    for name in "ab":
        save_image(tmp_path / f"images/{name}.jpg")
        (tmp_path / "labels").mkdir(exist_ok=True)
        (tmp_path / place.format(name)).write_bytes(cv2.imencode(".tif", values)[1])
    save_text(tmp_path / "sites.csv", "Photo; Site\r\nA.jpg;Angers\r\nb;Laimburg\r\n", "utf-8-sig")
    dataset = open_dataset(tmp_path, instances="plant")
    frame = dataset.read(0)
    assert [other.site for other in dataset] == ["Angers", "Laimburg"]
    assert (dataset.labelled, dataset.objects, frame.semantic) == ((), ("plant",), None)
    assert [(plant.id, plant.box_centre) for plant in frame.plants] == [(4, (7, 8)), (70000, (22.5, 2.5))]
    assert np.array_equal(frame.plant_instance == frame.plants[0].instance, MASK)


def test_coco_trees_and_trunks(tmp_path):
    dataset = open_dataset(coco_folder(tmp_path, outlined("Tree"), outlined("trunk", 4, 5, 2)))
    (frame,) = dataset
    assert (dataset.classes, dataset.labelled) == (TREE_CLASSES, ("trunk",))
    assert np.array_equal(frame.plant_instance, MASK) and np.array_equal(
        frame.semantic, square_mask(4, 5, 2) * TRUNK
    )


@pytest.mark.parametrize("counts", ["52", COMPRESSED["counts"][:-2], "zzzzzz", [5, 5]])
def test_runs_that_do_not_fill_the_photo_are_refused(tmp_path, counts):
    coco_folder(tmp_path, {"name": "fruit", "segmentation": {"size": [30, 40], "counts": counts}})
    with pytest.raises(TomatoforgeError, match=r"labels\.json"):
        open_dataset(tmp_path).read(0)


def test_pose_keypoints_are_not_taken_for_a_polygon(tmp_path):
    save_image(tmp_path / "a.png")
    save_text(tmp_path / "a.txt", "0 0.5 0.5 0.2 0.2 0.4 0.4 0.6 0.6")
    save_text(tmp_path / "data.yaml", "names: [tomato]\nkpt_shape: [2, 2]")
    with pytest.raises(TomatoforgeError, match="keypoints"):
        open_dataset(tmp_path)


def test_a_box_with_an_empty_outline_is_kept(tmp_path):
    coco_folder(tmp_path, {"name": "fruit", "bbox": [1, 2, 3, 4], "segmentation": [[]]})
    assert open_dataset(tmp_path).read(0).fruit[0].box == (1, 2, 3, 4)


@pytest.mark.parametrize(
    ("names", "message"),
    [("ripe\ngreen", "class 0 is 'green' in .* but 'ripe'"), ("\ngreen\nripe", "line 1 of .* is empty")],
)
def test_lists_of_names_that_leave_the_numbers_unclear_are_refused(tmp_path, names, message):
    for folder, text in (("north", "green\nripe"), ("south", names)):
        save_image(tmp_path / folder / "a.png")
        save_text(tmp_path / folder / "a.txt", "1 0.5 0.5 0.1 0.1")
        save_text(tmp_path / folder / "classes.txt", text)
    with pytest.raises(TomatoforgeError, match=message):
        open_dataset(tmp_path)


def test_listed_splits_do_not_leak_where_names_repeat(tmp_path):
    for seed, row in enumerate("xyz"):
        save_image(tmp_path / f"images/{row}/1.png", picture(seed))
        save_text(tmp_path / f"labels/{row}/1.txt", "0 0.5 0.5 0.1 0.1")
    save_text(tmp_path / "train.txt", "./images/x/1.png")
    save_text(tmp_path / "val.txt", r"D:\old\images\y\1.png")
    save_text(tmp_path / "classes.txt", "fruit")
    assert [open_dataset(tmp_path, split).ids for split in ("train", "val", "other")] == [
        [f"images/{row}/1.png"] for row in "xyz"
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.xml", '<?xml version="1.0" encoding="ANSI"?>' + voc()),
        ("a.json", "[" * 10**5),
        ("a.txt", "0 0.1 0.1 0.5 0.1 0.5 0.5\n0 0.1 0.1 0.5 0.1 0.5 0.5 0.1"),
        ("a.txt", "0 0.5 0.5 0.1 0.1\n0.7 0.5 0.5 0.1 0.1"),
        ("b.json", coco({"a.png": []}) | {"categories": [{"id": 1, "name": n} for n in ("leaf", "stem")]}),
    ],
    ids=["encoding", "nesting", "lost coordinate", "broken class", "shared id"],
)
def test_odd_files_are_refused_by_name(tmp_path, name, text):
    save_image(tmp_path / "a.png")
    save_text(tmp_path / name, text)
    with pytest.raises(TomatoforgeError, match=f"{name} cannot be read"):
        open_dataset(tmp_path, names={"0": "fruit"})


def test_accents_match_as_macos_and_as_windows_store_them(tmp_path):
    save_image(tmp_path / "su\u0308d.png")
    save_text(tmp_path / "labels.json", coco({"SÜD.png": [outlined("gru\u0308n")]}))
    save_text(tmp_path / "sites.csv", "photo,site\nsüd,Lle\u0301ida")
    (frame,) = open_dataset(tmp_path, names={"grün": "green"})
    assert (frame.site, frame.fruit[0].ripeness_class) == ("Lléida", "green")
