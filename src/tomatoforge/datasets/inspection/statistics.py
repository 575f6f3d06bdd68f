"""Class shares and histograms, gathered in fixed bins so that memory stays flat."""

from collections import Counter
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from tomatoforge.core.classes import ClassTable
from tomatoforge.core.pages import figure_uri
from tomatoforge.core.ripeness import LABORO_STAGES
from tomatoforge.datasets.frame import Frame

_SIZE, _DIAMETER, _RIPENESS, _HIDDEN = (
    "Fruit size (pixels, longer side)",
    "Fruit diameter (mm)",
    "Ripeness (coloured share of the skin)",
    "Occlusion (hidden share of the fruit)",
)
_BINS = {
    _SIZE: 2.0 ** np.arange(13),
    _DIAMETER: np.linspace(0, 120, 31),
    _RIPENESS: np.linspace(0, 1, 21),
    _HIDDEN: np.linspace(0, 1, 21),
}


@dataclass
class Statistics:
    pixels: NDArray[np.float64] = field(default_factory=lambda: np.zeros(256))  # by class value
    histograms: dict[str, NDArray[np.float64]] = field(
        default_factory=lambda: {name: np.zeros(len(bins) - 1) for name, bins in _BINS.items()}
    )
    stages: Counter[str | None] = field(default_factory=Counter)  # fruit by ripeness class
    plants: int = 0

    def add(self, frame: Frame) -> None:
        if frame.semantic is not None:
            self.pixels += cv2.calcHist([frame.semantic], [0], None, [256], [0, 256]).ravel()
        values = {
            _SIZE: [max(fruit.box[2:]) for fruit in frame.fruit],
            _DIAMETER: [1000 * fruit.diameter for fruit in frame.fruit if fruit.diameter is not None],
            _RIPENESS: [fruit.ripeness for fruit in frame.fruit if fruit.ripeness is not None],
            _HIDDEN: [
                1 - fruit.visible_fraction for fruit in frame.fruit if fruit.visible_fraction is not None
            ],
        }
        for name, bins in _BINS.items():
            self.histograms[name] += np.histogram(np.clip(values[name], bins[0], bins[-1]), bins)[0]
        self.stages.update(fruit.ripeness_class for fruit in frame.fruit)
        self.plants += len(frame.plants)

    def class_shares(self, classes: ClassTable) -> dict[str, float]:
        total = self.pixels.sum()
        return (
            {name: float(self.pixels[value] / total) for value, name in enumerate(classes)} if total else {}
        )

    def charts(self) -> dict[str, str]:
        """A picture's URI for each quantity that the dataset records."""
        from matplotlib.figure import Figure  # slow to import, and every stage imports this package

        charts = {}
        for name, counts in {
            **self.histograms,
            "Ripeness class": np.array([self.stages[s] for s in LABORO_STAGES]),
        }.items():
            if counts.any():
                figure = Figure((4, 2.6))
                axes = figure.add_subplot(xlabel=name, ylabel="Fruit")
                if name in _BINS:
                    axes.stairs(counts, _BINS[name], fill=True, color="#c8412f")
                    axes.set_xscale("log" if name == _SIZE else "linear")
                else:
                    axes.bar(LABORO_STAGES, counts, color=("#6a9f3a", "#e8952e", "#c8412f"))
                charts[name] = figure_uri(figure)
        return charts
