import numpy as np
import pytest
from scipy import stats

from tests.segmentation.trees import rows
from tomatoforge.core.classes import TREE_CLASSES, TRUNK
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets import open_dataset, write_dataset
from tomatoforge.evaluation import Contender, evaluate
from tomatoforge.evaluation.trees.metrics import Objects, tree_scores, trunk_detection, trunk_scores
from tomatoforge.segmentation.trees.mask_files import Found


def strip(start, stop):
    return ((np.arange(100) >= start) & (np.arange(100) < stop))[None]


IDS = 1 * strip(0, 20) + 2 * strip(20, 40) + 3 * strip(60, 70)


def test_one_mask_serves_one_tree_and_excused_trees_cost_nothing():
    scores = tree_scores(Objects(IDS, [1, 2]), [strip(0, 30), strip(60, 70), strip(80, 90), strip(0, 0)])
    expected = {"Dice": 0.8 / 2, "precision": 2 / 3, "recall": 0.5, "mean error": -0.1, "extra trees": 1}
    assert scores == pytest.approx(expected)
    assert tree_scores(Objects(IDS, [1]), [])["Dice"] == 0


def test_average_precision_by_hand():
    found = [
        Found(strip(0, 2), 0.9),  # Dice 0.18
        Found(strip(20, 21), 0.8),  # Dice 0.095
        Found(strip(2, 20), 0.7),  # the first trunk again
        Found(strip(60, 70), 0.6),  # excused
        Found(strip(21, 40), 0.2),
    ]
    scores = trunk_detection([trunk_scores(Objects(IDS, [1, 2]), found, 0.5)], np.ones((1, 1)))
    assert {name: value[0] for name, value in scores.items()} == pytest.approx(
        {"AP": (1 + 2 / 4) / 2, "precision": 1 / 3, "recall": 1 / 2}
    )
    assert trunk_detection([trunk_scores(Objects(IDS, [1]), [], 0.5)], np.ones((1, 1)))["AP"] == [0]


def test_masks_made_elsewhere_on_napari_labels_by_site(tmp_path):
    dice = []
    for number in range(4):
        frame, name = rows.row(number), f"{number}.png"
        truth = np.uint8(frame.plant_instance * (frame.plant_instance < 4))
        cut = truth * (np.arange(rows.HEIGHT) >= 20 + 5 * number)[:, None]
        kept, whole = (np.bincount(each.ravel())[1:] for each in (cut, truth))
        dice.append(np.mean(2 * kept / (kept + whole)))
        rows.save(tmp_path / "data" / "images" / name, frame.image)
        rows.save(tmp_path / "data" / "tree_labels" / f"{number}.tif", truth.astype(np.int32))
        rows.save(tmp_path / "exact" / name, truth * 7)
        rows.save(tmp_path / "cut" / name, cut)
    (tmp_path / "data" / "sites.csv").write_text(
        "photo,site\n0.png,Spain\n1.png,Spain\n2.png,Italy\n3.png,Italy"
    )
    done = evaluate(
        [f"masks:{tmp_path / name}" for name in ("exact", "cut")], tmp_path / "data", tmp_path / "out"
    )
    assert done.scores["masks:exact"]["data"]["Dice"] == 1
    assert done.scores["masks:cut"]["data at Italy"]["Dice"] == pytest.approx(np.mean(dice[2:]))
    assert done.scores["masks:cut"]["data"]["mean error"] < 0
    (test,) = done.comparisons
    assert test.p_value == pytest.approx(stats.ttest_rel([1] * 4, dice).pvalue)
    assert "data at Spain" in done.page.read_text("utf-8")


def test_strategies_on_renders_score_the_nearest_row(tmp_path, tmp_path_factory):
    frames = [rows.row(number) for number in range(2)]
    write_dataset(tmp_path / "orchard", {"test": frames}, classes=TREE_CLASSES, lossless=True)
    for frame in frames:  # with the trunk of the row behind
        rows.save(tmp_path / "all" / f"{frame.id}.png", np.uint8(frame.semantic == TRUNK))
    sam = rows.sam(tmp_path_factory.getbasetemp(), "sam2")
    contenders = [Contender("ours", f"trees@{sam}"), f"trees:unprompted@{sam}", f"trunks:{tmp_path / 'all'}"]
    overrides = ["trunks.labelled=true", "vegetation.depth=dataset"]
    done = evaluate(contenders, open_dataset(tmp_path / "orchard"), tmp_path / "out", overrides=overrides)
    ours, unprompted, detector = (next(iter(scores.values())) for scores in done.scores.values())
    assert (ours["Dice"], ours["trunk AP"], ours["trunk Dice"]) == (1, 1, 1)
    assert unprompted["Dice"] <= 1 / 3 and "trunk AP" not in unprompted
    assert (detector["trunk precision"], detector["trunk recall"]) == (0.75, 1)
    assert list(done.scores)[1:] == ["trees:unprompted@sam2", "trunks:all"]


def test_what_cannot_be_scored_on_trees_is_refused(kit, tmp_path):
    write_dataset(tmp_path / "orchard", {"test": [rows.row()]}, classes=TREE_CLASSES)
    with pytest.raises(TomatoforgeError, match="finds organs"):
        evaluate(["sam3", "trees"], tmp_path / "orchard", tmp_path / "out")
    with pytest.raises(TomatoforgeError, match="no masks of single trees"):
        evaluate("trees", kit.real, tmp_path / "out")
