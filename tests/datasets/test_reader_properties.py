"""Each format gives back the squares written in it; damaged, it gives them or an error naming the file."""

import copy
import json
import re

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.datasets.labelled import HEIGHT, WIDTH, coco, save_image, save_text, square, square_mask, voc
from tests.datasets.properties import fresh_folder, seeded
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.ripeness import LABORO_STAGES
from tomatoforge.datasets import instance_rles, open_dataset

# A fruit is its stage, left, top and side. Each has its own ten columns.
FRUIT = st.lists(
    st.tuples(st.sampled_from(LABORO_STAGES), st.integers(0, 4), st.integers(0, 24), st.integers(1, 6)),
    min_size=1,
    max_size=4,
).map(lambda each: [(stage, 10 * i + x, y, side) for i, (stage, x, y, side) in enumerate(each)])
TWO = [("green", 2, 3, 5), ("fully_ripened", 20, 12, 6)]


def coco_of(describe):
    return lambda fruit: coco({"a.png": [{"name": name, **describe(*place)} for name, *place in fruit]})


def yolo_of(describe):
    def row(name, *place):
        values = (np.reshape(describe(*place), (-1, 2)) / (WIDTH, HEIGHT)).ravel()
        return f"{LABORO_STAGES.index(name)} {' '.join(map('{:.6f}'.format, values))}\n"

    return lambda fruit: "".join(row(*each) for each in fruit)


def labelme_of(kind, step):
    return lambda fruit: {
        "imageWidth": WIDTH,
        "imageHeight": HEIGHT,
        "shapes": [{"label": name, "shape_type": kind, "points": corners(at)[::step]} for name, *at in fruit],
    }


def corners(place):
    return np.reshape(square(*place), (4, 2)).tolist()


def isat(fruit):
    objects = [{"category": name, "segmentation": corners(place)} for name, *place in fruit]
    return {"info": {"width": WIDTH, "height": HEIGHT}, "objects": objects}


def label_image(suffix):
    def encoded(fruit):
        values = sum(square_mask(*place) * number for number, (_, *place) in enumerate(fruit, 1))
        return cv2.imencode(suffix, values.astype(np.uint16))[1].tobytes()

    return encoded


FORMATS = {
    "polygons.json": coco_of(lambda *place: {"segmentation": [square(*place)]}),
    "rle.json": coco_of(lambda *place: {"segmentation": instance_rles(1 * square_mask(*place))[1]}),
    "boxes.json": coco_of(lambda x, y, side: {"bbox": [x, y, side, side], "score": 0.5}),
    "backwards.json": coco_of(lambda x, y, side: {"bbox": [x + side, y + side, -side, -side]}),
    "polygons/a.json": labelme_of("polygon", 1),
    "rectangles/a.json": labelme_of("rectangle", 2),
    "isat/a.json": isat,
    "a.xml": lambda fruit: voc(*((name, 0, x, y, x + side, y + side) for name, x, y, side in fruit)),
    "polygons/a.txt": yolo_of(square),
    "boxes/a.txt": yolo_of(lambda x, y, side: [x + side / 2, y + side / 2, side, side]),
    "fruit_labels/a.png": label_image(".png"),
    "fruit_labels/a.tif": label_image(".tif"),
}


def as_bytes(content):
    content = json.dumps(content) if isinstance(content, dict) else content
    return content.encode() if isinstance(content, str) else content


def read(name, content):
    """The fruit, or None after an error, which must be one line that names the file."""
    with fresh_folder() as folder:
        save_image(folder / "a.png")
        save_text(folder / "classes.txt", "\n".join(LABORO_STAGES))
        save_text(folder / "tomatoforge.yaml", "format: yolo" if name.endswith(".txt") else "")
        (path := folder / name).parent.mkdir(exist_ok=True)
        path.write_bytes(as_bytes(content))
        try:
            (frame,) = open_dataset(folder)
        except TomatoforgeError as error:
            assert path.name in str(error) and "\n" not in str(error)
            return None
    assert all(np.isfinite(fruit.score or 0) for fruit in frame.fruit)
    return [(fruit.ripeness_class, *np.round(fruit.box, 3).tolist()) for fruit in frame.fruit]


def expected(name, fruit):
    return [(None if "labels" in name else stage, x, y, side, side) for stage, x, y, side in fruit]


@pytest.mark.parametrize("name", FORMATS)
@seeded(6)
@given(FRUIT)
def test_every_format_gives_back_its_fruit(name, fruit):
    assert read(name, FORMATS[name](fruit)) == expected(name, fruit)


@seeded(80)
@given(st.sampled_from(list(FORMATS)), st.data())
def test_a_truncated_file_is_whole_or_refused(name, data):
    whole, truth = as_bytes(FORMATS[name](TWO)), expected(name, TWO)
    found = read(name, kept := whole[: data.draw(st.integers(0, len(whole) - 1))])
    if name.endswith(".txt"):  # nothing marks its end, so only the complete rows can be vouched for
        rows = kept.count(b"\n")
        found, truth = found and found[:rows], truth[:rows]
    assert found in (truth, None)


def places(value, path=()):
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key)
            yield from places(child, (*path, key))


JSON_PLACES = [(name, at) for name in FORMATS if name.endswith(".json") for at in places(FORMATS[name](TWO))]
JUNK = [None, float("nan"), float("-inf"), 1e300, -(10**30), "x", [None], [[1, 2, 3]] * 2, {"a": 1}]


@seeded(250)
@given(st.sampled_from(JSON_PLACES), st.sampled_from(JUNK))
def test_junk_in_a_json_file_changes_no_label(target, junk):
    name, (*parents, key) = target
    content = parent = copy.deepcopy(FORMATS[name](TWO))
    for step in parents:
        parent = parent[step]
    parent[key] = junk
    assert read(name, content) in (expected(name, TWO), None)


@seeded(100)
@given(
    st.sampled_from(["a.xml", "polygons/a.txt", "boxes/a.txt"]),
    st.sampled_from(["nan", "-inf", "1e300", "-7000", "x", "0,5", "1.5.2", "\0", "<"]),
    st.data(),
)
def test_junk_in_a_text_file_changes_no_label(name, junk, data):
    text = FORMATS[name](TWO)
    start, end = data.draw(st.sampled_from([number.span() for number in re.finditer(r"\d[\d.]*", text)]))
    assert read(name, text[:start] + junk + text[end:]) in (expected(name, TWO), None)


@seeded(25)
@given(st.lists(st.sampled_from(["..", ".", "", "set", "C:", "~"]), max_size=4), st.sampled_from("/\\"))
def test_no_path_in_a_label_file_leads_out_of_the_dataset(parts, slash):
    with fresh_folder() as folder:
        outside = save_image(folder / "private.png")
        save_image(folder / "set/a.png")
        photos = {"a.png": [], slash.join([*parts, "private.png"]): [], str(outside): []}
        dataset = open_dataset(save_text(folder / "set/labels.json", coco(photos)))
        assert dataset.ids == ["a"] and "without a photo: 2" in dataset.notes[0]
