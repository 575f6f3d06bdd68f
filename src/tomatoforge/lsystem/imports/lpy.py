"""A user's own L-Py model, run in whichever interpreter has L-Py."""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, JsonValue, field_validator

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.pictures import to_linear
from tomatoforge.core.settings import Range, span
from tomatoforge.lsystem.imports.foreign import MAX_TRIANGLES, ForeignSource, Piece, UserPath
from tomatoforge.lsystem.plant import Plant
from tomatoforge.lsystem.source import MAX_DAYS, STAGES, Stage

PYTHON_VARIABLE = "TOMATOFORGE_LPY_PYTHON"
EXAMPLE = Path(__file__).with_name("tomato.lpy")
_WORKER = Path(__file__).with_name("lpy_worker.py")
_NO_LPY = 3  # the worker's exit code


class LpyModel(ForeignSource):
    crop: Literal["lpy"] = "lpy"
    model: Literal["example"] | UserPath = Field(union_mode="left_to_right")
    """The .lpy file, or `example`. It is a program, and runs with your rights."""
    python: str | None = None
    """An interpreter that has L-Py. null is $TOMATOFORGE_LPY_PYTHON, or else tomatoforge's own."""
    up: Literal["x", "y", "z"] = "z"
    days_per_step: float = Field(1.0, gt=0)
    """The age sets the number of steps, up to the model's own derivation length."""
    variables: dict[str, JsonValue] = Field({})
    """Values for the model's `extern` variables. SEED and DAYS are set for each plant."""
    stage_days: dict[Stage, Annotated[Range, span(0, MAX_DAYS)]] = Field(
        {"ripening": (90, 120)}, min_length=1
    )
    """The ages that a scene asks for, by growth stage. A stage that is left out takes the nearest."""
    timeout_s: float = Field(120, gt=0, le=86400)

    @field_validator("model")
    @classmethod
    def _is_lpy(cls, model: Path | str) -> Path | str:
        if isinstance(model, Path) and model.suffix.lower() != ".lpy":
            raise ValueError(f"{model.name} is no .lpy file")
        return model

    def grow(self, days: float, seed: int, lower_at: float | None) -> Plant:
        path = self.model if isinstance(self.model, Path) else EXAMPLE
        if not path.is_file():
            raise TomatoforgeError(f"the L-Py model {path} does not exist")
        variables = {**self.variables, "SEED": seed % 2**32, "DAYS": days}
        job = {"model": str(path), "steps": round(days / self.days_per_step), "variables": variables}
        result, vertices, faces = self._run(path, job | {"max_triangles": MAX_TRIANGLES})
        pieces = [
            Piece(
                (shape["name"],),
                vertices[slice(*shape["vertices"])],
                faces[slice(*shape["faces"])],
                colours=None if shape["colour"] is None else to_linear(np.array(shape["colour"]) / 255),
                organ=shape["place"],
                ripeness=np.nan if shape["ripeness"] is None else shape["ripeness"],
            )
            for shape in result["shapes"]
        ]
        ids = _organ_ids({shape["place"]: shape["id"] for shape in result["shapes"]})
        pieces = [replace(piece, organ=ids[piece.organ]) for piece in self.classified(pieces, self.up, path)]
        return self.plant_of(pieces, path)

    def days_of_stage(self, stage: str, lower_at: float | None) -> Range:
        nearest = min(self.stage_days, key=lambda known: abs(STAGES.index(known) - STAGES.index(stage)))
        return self.stage_days[nearest]

    def _run(self, path: Path, job: dict[str, Any]) -> tuple[dict[str, Any], np.ndarray, np.ndarray]:
        python = os.path.expanduser(self.python or os.environ.get(PYTHON_VARIABLE) or sys.executable)  # noqa: PTH111
        cure = f"set {PYTHON_VARIABLE}, or the setting `python`, to the Python of an environment with L-Py"
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            try:
                run = subprocess.run(
                    [os.path.abspath(python) if os.path.dirname(python) else python, _WORKER, folder],  # noqa: PTH100, PTH120
                    input=json.dumps(job),
                    capture_output=True,
                    text=True,
                    errors="replace",
                    timeout=self.timeout_s,
                    cwd=path.parent,
                )
            except OSError as error:
                raise TomatoforgeError(f"cannot start {python} ({error.strerror}); {cure}") from None
            except subprocess.TimeoutExpired:
                raise TomatoforgeError(
                    f"{path} ran for over {self.timeout_s:g} s; ask for fewer days, or raise `timeout_s`"
                ) from None
            last_words = "\n".join(run.stderr.strip().splitlines()[-8:])
            if run.returncode == _NO_LPY:
                raise TomatoforgeError(f"{python} cannot import L-Py ({last_words}); {cure}")
            if run.returncode or not (folder / "shapes.json").exists():
                raise TomatoforgeError(
                    f"{path} failed in L-Py:\n{last_words or f'exit code {run.returncode}'}"
                )
            result = json.loads((folder / "shapes.json").read_text(encoding="utf-8"))
            return result, np.load(folder / "vertices.npy"), np.load(folder / "faces.npy")


def _organ_ids(own_ids: dict[int, int | None]) -> dict[int, int]:
    """By place in the string: the module's own `id` if it is unique, else a number above all of those."""
    uses = Counter(own_ids.values())
    spare = max((own for own in uses if own is not None), default=0) + 1
    return {
        place: own if own is not None and uses[own] == 1 else spare + place for place, own in own_ids.items()
    }
