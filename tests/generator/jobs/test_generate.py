"""The command, on the real renderer."""

import numpy as np
import pytest
from typer.testing import CliRunner

from tests.datasets.frames import assert_same_labels
from tomatoforge.cli.main import app
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets import inspect_dataset, open_dataset
from tomatoforge.generator.jobs import generate

SMALL = ["frames_per_scene=2"]


def test_a_rendered_frame_is_sound_and_the_same_after_extending(tmp_path):
    out = tmp_path / "out"
    generate(out=out, frames=1, size=(64, 48), quality="draft", overrides=SMALL)
    first = open_dataset(out).read(0)
    options = ["--out", str(out), "--frames", "2", "--size", "64x48", "--quality", "draft"]
    result = CliRunner().invoke(app, ["generate", *options, *(f"--set={change}" for change in SMALL)])
    assert result.exit_code == 0 and "holds 2." in result.output
    again = open_dataset(out).read(0)
    assert_same_labels(again, first)
    assert again.image.shape == (48, 64, 3) and np.abs(again.image.astype(int) - first.image).mean() < 1
    assert inspect_dataset(out, tmp_path).faults == () and (out / "contact_sheet.jpg").exists()


@pytest.mark.parametrize("options", [{"size": "640"}, {"size": "0x0"}, {"frames": 0}, {"quality": "best"}])
def test_bad_options_are_named_before_anything_is_written(tmp_path, options):
    with pytest.raises(TomatoforgeError, match=next(iter(options))):
        generate(out=tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())
