import csv
from typing import Annotated

import numpy as np
import pytest

from tomatoforge.core.errors import TomatoforgeError, require_extra
from tomatoforge.core.files import atomic_path, claim_folder, write_csv
from tomatoforge.core.pages import write_page
from tomatoforge.core.pictures import to_linear, to_srgb
from tomatoforge.core.ripeness import laboro_stage, usda_stage
from tomatoforge.core.seeds import derive_seed
from tomatoforge.core.settings import Presets, Range, Settings, differences, span


class Inner(Settings):
    height: Annotated[Range, span(0, 10)] = (1.0, 2.0)
    rate: float = 0.5


class Outer(Settings):
    name: str = "a"
    inner: Inner = Inner()


@pytest.fixture
def presets(tmp_path):
    (tmp_path / "tall.yaml").write_text("inner: {height: 9}")
    return Presets(Outer, tmp_path, "tall")


def test_a_file_extends_a_preset_and_overrides_come_last(presets, tmp_path):
    path = tmp_path / "mine.yml"
    path.write_bytes("extends: tall\r\nname: Gewächshaus\r\ninner:\r\n  rate: 2\r\n".encode("utf-8-sig"))
    assert presets.load(path, ["inner.rate=1e-4"]) == Outer(
        name="Gewächshaus", inner=Inner(height=(9, 9), rate=1e-4)
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("inner: {hieght: 1}", "inner: unknown setting 'hieght'; did you mean 'height'"),
        ("inner: {rate: 1}\ninner: {height: 2}", "line 2: 'inner' is set twice"),
        ("inner: {rate: .nan}", "inner.rate: .*finite"),
        ("inner: {height: 11}", "from 0 to 10"),
        ("inner: {height: [3]}", r"^inner.height: must be a number or \[low, high\]"),
        ("inner: {rate: 1:30}", "inner.rate: .*valid number"),
        ("inner:\n\trate: 1", "line 2: .*use spaces"),
        ("inner:", "inner: must hold settings"),
        ("inner: {rate: !!int x}", "invalid literal"),
        ("extends: TALL", "did you mean 'tall'"),
        ("extends:", "unknown ''; choose from"),
        ("- 1", "key: value"),
        ("name: [", "line 1"),
        ("extends: tal", "did you mean 'tall'"),
    ],
)
def test_a_faulty_file_is_explained(presets, tmp_path, text, message):
    (tmp_path / "mine.yml").write_text(text)
    with pytest.raises(TomatoforgeError, match=message):
        presets.load(tmp_path / "mine.yml")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert [(entry.name, entry.read_text()) for entry in tmp_path.iterdir()] == [("file", "old")]


def test_a_users_folder_is_not_claimed(tmp_path):
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(TomatoforgeError, match=r"thesis\.tex"):
        claim_folder(tmp_path, "ours.json")


def test_text_in_a_table_cannot_run_as_a_formula(tmp_path):
    write_csv(tmp_path / "t.csv", ["name", "value"], [["=1+1", -2]])
    with (tmp_path / "t.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.reader(file))[1] == ["'=1+1", "-2"]


def test_ripeness_stages_follow_the_published_thresholds():
    shares = (0, 0.1, 0.2, 0.5, 0.9, 0.95)
    assert [usda_stage(x) for x in shares] == ["green", "breaker", "turning", "pink", "light_red", "red"]
    assert [laboro_stage(x) for x in shares] == ["green"] * 3 + ["half_ripened"] * 2 + ["fully_ripened"]


def test_srgb_round_trips_and_has_its_known_middle():
    levels = np.linspace(0, 1, 50)
    np.testing.assert_allclose(to_srgb(to_linear(levels)), levels, atol=1e-5)
    assert to_srgb(np.array(0.18)) == pytest.approx(0.4614, abs=1e-4)


def test_seeds_do_not_collide_when_keys_run_together():
    assert len({derive_seed(1, 23), derive_seed(12, 3), derive_seed(123)}) == 3


def test_a_missing_extra_says_what_to_install():
    with pytest.raises(TomatoforgeError, match=r"pip install .*\[train\]"):
        require_extra("train", "no_such_module")


@pytest.mark.parametrize("content", ['{"images": []}', "[1]", "not JSON"])
def test_a_users_file_with_our_markers_name_is_not_claimed(tmp_path, content):
    (tmp_path / "training.json").write_text(content)
    with pytest.raises(TomatoforgeError, match="did not write it"):
        claim_folder(tmp_path, "training.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_numbers_and_dates_mean_what_they_look_like(presets, tmp_path, encoding):
    (tmp_path / "mine.yml").write_bytes("name: 2026-06-01\r\ninner: {rate: 045}\r\n".encode(encoding))
    assert presets.load(tmp_path / "mine.yml") == Outer(name="2026-06-01", inner=Inner(rate=45))


def test_a_file_name_that_is_not_unicode_can_be_tabled(tmp_path):
    write_csv(tmp_path / "t.csv", ["photo"], [["gr\udcfcn.jpg"]])
    assert r"gr\udcfcn.jpg" in (tmp_path / "t.csv").read_text("utf-8-sig")


def test_a_change_within_a_list_of_sections_is_named():
    old, new = ({"plants": [{"size": 1}, {"size": size, "colours": [1, 2]}]} for size in (2, 3))
    assert list(differences(old, new)) == ["plants.1.size was 2 and is now 3"]


def test_a_page_links_to_a_photo_whose_name_is_not_unicode(tmp_path):
    result = {"name": "grün 1\udcfc", "photo": "a", "error": None, "fruit": None}
    values = {"model": "m", "classes": (), "results": [result]}
    write_page(tmp_path / "page.html", "tomatoforge.segmentation", "photos.html", **values)
    assert 'src="overlays/gr%C3%BCn%201%' in (tmp_path / "page.html").read_text("utf-8")
