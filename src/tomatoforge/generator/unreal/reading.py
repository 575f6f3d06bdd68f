"""From the simulator's images to a capture. A frame that the ray tracer contradicts is refused."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from tomatoforge.core.pictures import to_linear
from tomatoforge.generator.cameras.shots import Probe
from tomatoforge.generator.capture import Capture
from tomatoforge.generator.scene import Scene
from tomatoforge.generator.unreal.camera import SKY_BEYOND, BadFrameError, Images
from tomatoforge.generator.unreal.canvas import Canvas
from tomatoforge.generator.unreal.manifest import LevelManifest
from tomatoforge.generator.unreal.palette import BACKGROUND_INDEX, BLACK, UNKNOWN, Palette
from tomatoforge.generator.unreal.survey import survey

# A rasteriser and a ray tracer differ only on edges, and Unreal may smooth those of depth.
LEAST_LABEL_AGREEMENT, _LEAST_DEPTH_AGREEMENT, _DEPTH_TOLERANCE = 0.98, 0.8, 0.01
_SPARE_PIXELS, _SPARE_SHARE = 12, 0.1  # by which any one label may differ
_RAYS = 320_000  # to a frame
_LINEAR = to_linear(np.arange(256) / 255)


class Reader:
    def __init__(self, scene: Scene, probe: Probe, manifest: LevelManifest) -> None:
        self._probe, self._labels = probe, manifest.labels
        self.palette = Palette(manifest.labels)
        self._organ_ids = np.zeros(max(manifest.labels) + 1, np.uint32)
        self._not_separated = np.zeros(len(self._organ_ids), bool)
        self._index_of_id = np.full(scene.first_ids[-1], BACKGROUND_INDEX, np.int32)
        # A plant's merged fruit claim all its fruit first, then the separated ones claim themselves.
        for index, label in sorted(manifest.labels.items(), key=lambda pair: not pair[1].not_separated):
            self._organ_ids[index], self._not_separated[index] = label.organ_id, label.not_separated
            if label.plant is None:
                continue
            if label.organ == "fruit" and not label.not_separated:
                self._index_of_id[label.organ_id] = index
            else:
                kinds = scene.specimens[scene.plants[label.plant - 1].specimen].organs.kind
                first = scene.first_ids[label.plant - 1]
                self._index_of_id[first + np.flatnonzero(kinds == kinds[label.organ_id - first])] = index

    def truth(self, canvas: Canvas) -> tuple[NDArray[np.int32], NDArray[np.float32], int]:
        """The label indices and depth that the simulator should give, at every nth pixel; and n."""
        seen = survey(self._probe, canvas.camera, _RAYS)
        indices = np.where(seen.depth > 0, self._index_of_id[seen.ids], BLACK)
        return indices, np.where(seen.depth < SKY_BEYOND, seen.depth, 0), seen.step

    def read(self, images: Images, canvas: Canvas) -> Capture:
        indices = self.palette.decode(images.labels)
        _check_colours(images, indices)
        true_indices, true_depth, step = self.truth(canvas)
        self._check_labels(indices[::step, ::step], true_indices)
        close = np.abs(images.depth[::step, ::step] - true_depth) <= _DEPTH_TOLERANCE * true_depth
        if close.mean() < _LEAST_DEPTH_AGREEMENT:
            raise BadFrameError(
                f"{1 - close.mean():.0%} of the depth image is not the scene's: it lags, or is not planar "
                "depth in metres. 'unreal check' tells which"
            )
        indices = canvas.cut_labels(indices)
        return Capture(
            radiance=canvas.cut_colour(_LINEAR[images.colour]),
            depth=canvas.cut_labels(images.depth),
            ids=self._organ_ids[indices],
            not_separated=self._not_separated[indices],
        )

    def _check_labels(self, indices: NDArray[np.int32], truth: NDArray[np.int32]) -> None:
        right = indices == truth
        shared, missed, stray = (
            np.bincount(pixels, minlength=len(self._organ_ids))
            for pixels in (truth[right], truth[~right], indices[~right])
        )
        lost = missed + stray > _SPARE_PIXELS + _SPARE_SHARE * shared
        if right.mean() < LEAST_LABEL_AGREEMENT:
            fault = f"{1 - right.mean():.0%} of the labels are not where the scene has them"
        elif lost.any():
            # What surrounds a misplaced organ is wrong too, so the last is named: plants follow the props.
            label = self._labels.get(int(np.flatnonzero(lost)[-1]), self._labels[BACKGROUND_INDEX])
            fault = f"the {label.organ} label{f' of plant {label.plant}' if label.plant else ''} is misplaced"
        else:
            return
        raise BadFrameError(
            f"{fault}. The images may lag, a mesh may have gained LODs, or the level may have been edited; "
            "run 'unreal check', then 'unreal build --force'"
        )


def _check_colours(images: Images, indices: NDArray[np.int32]) -> None:
    if (unknown := indices == UNKNOWN).any():
        example = tuple(images.labels[unknown][0].tolist())
        raise BadFrameError(
            f"{unknown.sum()} label pixels have unknown colours, such as {example}. "
            "The plugin's palette may differ from the client's, the labels may be anti-aliased or "
            "gamma-corrected, or another client may have changed them"
        )
    if ndimage.binary_erosion((indices == BLACK) & (images.depth > 0), np.ones((3, 3))).any():
        raise BadFrameError(
            f"the labels are {'all' if not indices.any() else 'partly'} black where there are meshes. "
            "Nanite is the usual cause, or a mesh without a tag; set r.Nanite=0 in the project, and run "
            "'unreal build --force'"
        )
    if images.colour.max() == 0:
        raise BadFrameError("the colour image is all black; the simulator needs a GPU that supports Lumen")
