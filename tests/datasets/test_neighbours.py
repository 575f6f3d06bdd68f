"""What lies beside a user's photos must not be taken for their labels."""

import pytest

from tests.datasets.labelled import coco, coco_folder, outlined, save_image, save_text, voc
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets import export, find_photos, open_dataset
from tomatoforge.evaluation.data import FOR_TRAINING, Photos, open_for


def add_results(folder):
    """As `segment` writes them."""
    save_text(folder / "segmentation.json", {"version": "0.1.0"})
    save_text(folder / "fruit.json", coco({"a.png": [outlined("green_fruit", 20, 10, 5)]}))
    save_image(folder / "overlays" / "a.jpg")
    return folder


def test_a_models_results_in_a_subfolder_do_not_replace_the_labels(tmp_path):
    save_image(tmp_path / "a.png")
    save_text(tmp_path / "a.xml", voc(("ripe", 0, 2, 3, 12, 13)))
    add_results(tmp_path / "results")
    (frame,) = open_dataset(tmp_path)
    assert [(fruit.box, fruit.ripeness_class) for fruit in frame.fruit] == [((2, 3, 10, 10), "fully_ripened")]


def test_results_are_no_dataset(tmp_path):
    with pytest.raises(TomatoforgeError, match="a model's results"):
        open_dataset(add_results(tmp_path))


def test_an_export_into_the_dataset_leaves_it_as_it_was(tmp_path):
    export(coco_folder(tmp_path, outlined("tomato")), "coco", tmp_path / "exported")
    assert open_dataset(tmp_path).ids == ["a"] and find_photos(tmp_path) == [tmp_path / "a.png"]


def test_a_users_labels_may_have_the_name_of_our_marker(tmp_path):
    save_image(tmp_path / "a.png")
    save_text(tmp_path / "annotations" / "segmentation.json", coco({"a.png": [outlined("tomato")]}))
    assert len(open_dataset(tmp_path).read(0).fruit) == 1


def test_photos_beside_notes_and_results_are_still_unlabelled(tmp_path):
    save_image(tmp_path / "unlabelled" / "a.png")
    save_text(tmp_path / "notes.txt", "row 4, after rain")
    save_text(tmp_path / "unlabelled" / "a.png.json", {"title": "a.png"})
    add_results(tmp_path / "results")
    photos = open_for(tmp_path, FOR_TRAINING)
    assert isinstance(photos, Photos) and photos.ids == ["unlabelled/a.png"]


def test_options_lead_out_of_a_folder_only_if_they_are_asked_for(tmp_path):
    coco_folder(tmp_path / "elsewhere", outlined("tomato"))
    options = save_text(tmp_path / "download" / "tomatoforge.yaml", "folder: ../elsewhere")
    with pytest.raises(TomatoforgeError, match="leads outside"):
        open_dataset(options.parent)
    assert len(open_dataset(options)) == 1
