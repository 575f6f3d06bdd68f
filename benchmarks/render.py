"""Labelled frames per second against Cycles, at equal PSNR, on the default greenhouse.

    python benchmarks/render.py --cycles PYTHON

PYTHON is an interpreter with `bpy==5.0.1`, in an environment of its own.
"""

import argparse
import pickle
import subprocess
import tempfile
import time
from dataclasses import asdict, replace
from itertools import count, product
from pathlib import Path

import numpy as np
from PIL import Image

from tomatoforge.core.pictures import tile, to_srgb
from tomatoforge.core.seeds import derive_seed
from tomatoforge.generator.cameras.shots import Photographer
from tomatoforge.generator.capture import Capture, Darkroom
from tomatoforge.generator.embedded.geometry import Geometry, flatten
from tomatoforge.generator.embedded.renderer import EFFORTS, Effort, Renderer
from tomatoforge.generator.light import Sun
from tomatoforge.generator.scenes.build import build_scene
from tomatoforge.generator.settings import SCENE_PRESETS

BOUNCES = 3  # for both: it is Cycles' fastest fair setting, and our time does not depend on it
VIEWS = ("truss", "aisle", "along")
QUALITIES = ("draft", "standard")
CYCLES_SETTINGS = list(product(("FAST", "BALANCED"), (2, 4, 8, 16)))
CONVERGED = Effort(bounce_rays=256, camera_rays=2, denoiser="High", cache_paths=1_200_000, bounces=BOUNCES)
CYCLES_CONVERGED = ("HIGH", 384)
WINDOW = 192, 144  # in the middle of the frame, where converged pictures are rendered


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def sunlit_scene(settings, first):
    """The first scene with distinct shadows, which are the hard case for both renderers."""
    for number in range(first, first + 100):
        seed = derive_seed(0, number)
        scene, seconds = timed(lambda seed=seed: build_scene(settings, seed))
        sun = scene.lighting.key
        if isinstance(sun, Sun) and sun.irradiance[1] > np.pi * scene.lighting.sky.mean():
            members = {(member.specimen, part.detail) for part in scene.assemblies for member in part.members}
            _, meshing = timed(lambda scene=scene, members=members: [scene.mesh(*each) for each in members])
            return scene, seed, seconds + meshing
    raise SystemExit("no sunlit scene was found")


def window_of(camera):
    matrix = camera.K.copy()
    matrix[:2, 2] = np.subtract(WINDOW, 1) / 2
    return replace(camera, width=WINDOW[0], height=WINDOW[1], K=matrix)


def shown(radiance, converged):
    """The window as sRGB, exposed for the converged picture."""
    top, left = np.subtract(radiance.shape[:2], WINDOW[::-1]) // 2
    return to_srgb(radiance[top : top + WINDOW[1], left : left + WINDOW[0]] * 0.18 / converged.mean())


def psnr(pictures, references):
    errors = [np.mean((shown(a, b) - shown(b, b)) ** 2) for a, b in zip(pictures, references, strict=True)]
    return float(np.mean(-10 * np.log10(errors)))


class PortablePickler(pickle.Pickler):
    """bpy needs numpy 1, which cannot read numpy 2's own pickles."""

    def reducer_override(self, value):
        if isinstance(value, np.ndarray):
            return np.ndarray, (value.shape, value.dtype.str, bytearray(value.tobytes()))
        return (float, (float(value),)) if isinstance(value, np.floating) else NotImplemented


def run_cycles(python, scene, shots):
    """Seconds of set-up, and a (radiance, seconds) for each (camera, denoiser, samples)."""
    meshes, flattening = timed(lambda: [flatten(scene, assembly) for assembly in scene.assemblies])
    materials = list(dict.fromkeys(material for mesh in meshes for material in mesh.materials))
    job = {
        "materials": [
            {**vars(m), "texture": None, **(vars(m.texture) if m.texture else {"albedo": None})}
            for m in materials
        ],
        "meshes": [
            {**vars(mesh), "materials": [materials.index(m) for m in mesh.materials]} for mesh in meshes
        ],
        "placements": [(placement.assembly, placement.pose.matrix) for placement in scene.placements],
        "sky": scene.lighting.sky,
        "sun": asdict(scene.lighting.key),
        "bounces": BOUNCES,
        "shots": [
            {**vars(c), "focal": c.K[0, 0], "denoiser": denoiser, "samples": samples}
            for c, denoiser, samples in shots
        ],
    }
    with tempfile.TemporaryDirectory() as folder:
        job_path, result_path = Path(folder, "job"), Path(folder, "result")
        with job_path.open("wb") as file:
            PortablePickler(file).dump(job)
        peer = Path(__file__).with_name("render_cycles.py")
        subprocess.run([python, peer, job_path, result_path], check=True, stdout=subprocess.DEVNULL)
        setup, renders = pickle.loads(result_path.read_bytes())
    return flattening + setup, [(np.float32(pixels), seconds) for pixels, seconds in renders]


def seconds_to_reach(quality, results):
    """Cycles' least time for a PSNR, between its measured sample counts. Beyond them, the nearest counts."""
    times = []
    for denoiser in dict(CYCLES_SETTINGS):
        scores, seconds = np.transpose([row for (name, _), row in results.items() if name == denoiser])
        if scores[-1] >= quality:
            times.append(np.exp(np.interp(quality, scores, np.log(seconds))))
    return min(times, default=max(seconds for _, seconds in results.values()))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cycles", required=True, metavar="PYTHON")
    parser.add_argument("--scene", type=int, default=0, help="use the first sunlit scene from this one on")
    parser.add_argument(
        "--picture", type=Path, help="save the windows: our draft, our converged, Cycles' converged"
    )
    options = parser.parse_args()

    settings = SCENE_PRESETS.load()
    per_scene = settings.frames_per_scene
    scene, seed, growing = sunlit_scene(settings, options.scene)
    geometry, building = timed(lambda: Geometry(scene))
    shots = []
    for view in VIEWS:
        only = SCENE_PRESETS.load(
            settings, {f"camera.views.{name}": name == view for name, _ in settings.camera.views}
        )
        shots.append(next(Photographer(scene, only.camera, settings.size, 1, geometry.probe, seed).shots()))
    cameras = [shot.lens.pinhole for shot in shots]
    reference = Renderer(scene, CONVERGED, 1, geometry)
    converged = [reference.colour(window_of(camera), 1) for camera in cameras]

    ours, pictures, darkroom = {}, {}, Darkroom(scene, 0, per_scene)
    for quality in QUALITIES:
        effort = replace(EFFORTS[quality], bounces=BOUNCES)
        Renderer(scene, effort, 2, geometry).colour(cameras[0], 2)  # kernels compile once for all scenes
        renderer, baking = timed(lambda effort=effort: Renderer(scene, effort, 0, geometry))
        captures, rendering = timed(
            lambda renderer=renderer: [
                Capture(renderer.colour(c, 0), *renderer.ids_and_depth(c)[::-1]) for c in cameras
            ]
        )
        _, finishing = timed(lambda captures=captures: list(map(darkroom.frame, count(), shots, captures)))
        shared = growing / per_scene + finishing / len(cameras)  # Cycles' frames need the same work
        pictures[quality] = [capture.radiance for capture in captures]
        seconds = shared + (building + baking) / per_scene + rendering / len(cameras)
        ours[quality] = psnr(pictures[quality], converged), seconds

    jobs = [(window_of(camera), *CYCLES_CONVERGED) for camera in cameras]
    jobs += [(camera, *setting) for setting in CYCLES_SETTINGS for camera in cameras]
    setup, renders = run_cycles(options.cycles, scene, jobs)
    groups = [
        list(zip(*renders[i : i + len(cameras)], strict=True)) for i in range(0, len(renders), len(cameras))
    ]
    their_converged = groups[0][0]
    theirs = {
        setting: (psnr(images, their_converged), shared + setup / per_scene + np.mean(seconds))
        for setting, (images, seconds) in zip(CYCLES_SETTINGS, groups[1:], strict=True)
    }

    print(f"{'renderer':<32}{'PSNR, dB':>10}{'s a frame':>11}")
    rows = {f"ours, {quality}": row for quality, row in ours.items()}
    rows |= {f"Cycles, {samples} spp, {name.lower()}": row for (name, samples), row in theirs.items()}
    for name, (score, seconds) in rows.items():
        print(f"{name:<32}{score:>10.2f}{seconds:>11.2f}")
    agreement = [psnr([a], [b]) for a, b in zip(converged, their_converged, strict=True)]
    print(
        "our converged against Cycles' converged:",
        ", ".join(f"{v} {a:.1f} dB" for v, a in zip(VIEWS, agreement, strict=True)),
    )
    if options.picture:
        columns = pictures["draft"], converged, their_converged
        sheet = [
            [np.uint8(255 * shown(c[i], their_converged[i])) for c in columns] for i in range(len(cameras))
        ]
        Image.fromarray(tile(sheet)).save(options.picture)
    ratios = {
        quality: seconds_to_reach(score, theirs) / seconds for quality, (score, seconds) in ours.items()
    }
    print(f"ratio at standard quality: {ratios['standard']:.2f}")
    print(f"ratio: {ratios[settings.quality]:.2f}")


if __name__ == "__main__":
    main()
