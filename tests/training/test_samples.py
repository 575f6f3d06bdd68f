import numpy as np
import pytest
import torch

from tests.segmentation.tiny import NO_AUGMENTATION, drawing
from tomatoforge.datasets import open_dataset
from tomatoforge.segmentation.record import UNTRAINED
from tomatoforge.segmentation.segmenter import Maps
from tomatoforge.training import TRAINING_PRESETS
from tomatoforge.training.augmentation import photographed, random_framing
from tomatoforge.training.losses import NOTHING, losses
from tomatoforge.training.samples import UNKNOWN, Crops
from tomatoforge.training.settings import AugmentationSettings, LossSettings


def crops(datasets, shares, **augmentation):
    settings = TRAINING_PRESETS.load(None, {"augmentation": NO_AUGMENTATION | augmentation})
    return Crops(datasets, shares, UNTRAINED["compact"].but(short_side=112), 112, True, settings)


@pytest.mark.parametrize("short_side", [50, 112, 300])
def test_labels_stay_on_their_pixels(short_side):
    frame = drawing(0, 120, 150)
    white = np.repeat(np.uint8(frame.semantic == 4)[..., None] * 255, 3, 2)
    wrong, fruit = 0, 0
    for seed in range(30):
        framing = random_framing(
            frame.semantic, short_side, 56, AugmentationSettings(), np.random.default_rng(seed)
        )
        labels, picture = framing.labels(frame.semantic, UNKNOWN), framing.picture(white)[..., 0]
        assert np.mean(labels == UNKNOWN) < 0.2
        wrong += np.count_nonzero(((picture > 127) != (labels == 4)) & (labels != UNKNOWN))
        fruit += np.count_nonzero(labels == 4)
    assert wrong < 0.03 * fruit


def test_hues_are_true_whenever_ripeness_is_learnt():
    red, settings, kept = np.full((16, 16, 3), (200, 40, 30), np.uint8), AugmentationSettings(), 0
    for seed in range(100):
        picture, true_hues = photographed(red, settings, np.random.default_rng(seed))
        r, g, b = picture.mean((0, 1))
        assert not true_hues or r > 1.4 * max(g, b)
        kept += true_hues
    assert 65 < kept < 92


def test_an_epoch_takes_each_frame_once_and_unchanged_without_augmentation(kit):
    source = crops([open_dataset(kit.renders, "train")], [1])
    assert {source[n]["image"].tobytes() for n in range(4, 8)} == {
        drawing(n).image.tobytes() for n in range(4)
    }
    assert (crops(source.datasets, [1], recolour=1)[0]["ripeness"] == UNKNOWN).all()


def test_datasets_are_mixed_by_weight_and_supervise_what_they_label(kit):
    source = crops([open_dataset(kit.renders, "train"), open_dataset(kit.real, "train")], [1, 3])
    supervised = np.mean([source[number]["supervised"] for number in range(120)], 0)
    assert supervised[4] == 1
    assert supervised[1:4] == pytest.approx(0.25, abs=0.1)


def test_the_loss_reaches_empty_masks_and_negatives_but_nothing_unlabelled():
    logits = torch.zeros(1, 4, 1, 3, requires_grad=True)
    batch = {
        "semantic": torch.tensor([[[4, 0, UNKNOWN]]]),
        "supervised": torch.tensor([[0, 0, 0, 1, 1]]).bool(),
    }
    sum(losses(Maps(logits), batch, [1, 3, 4, NOTHING], LossSettings()).values()).backward()
    assert logits.grad.sign()[0, :, 0].tolist() == [[0, 0, 0], [1, 1, 0], [-1, 1, 0], [1, 1, 0]]


def test_metas_loss_by_hand():
    batch = {"semantic": torch.tensor([[[1, 0]]]), "supervised": torch.tensor([[False, True]])}
    maps = Maps(torch.logit(torch.tensor([[[[0.8, 0.3]]]])))
    parts = losses(maps, batch, [1], TRAINING_PRESETS.load("sam3-lora").loss)
    assert parts["pixel"].item() == pytest.approx(
        20 * (0.6 * 0.2**2 * 0.223144 + 0.4 * 0.3**2 * 0.356675) / 2, 1e-4
    )
    assert parts["dice"].item() == pytest.approx(30 * (1 - 1.6 / 3.1))
