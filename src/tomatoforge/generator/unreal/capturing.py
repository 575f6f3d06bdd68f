"""`unreal capture`: a bundle's levels, through the simulator, into a dataset."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from tomatoforge import __version__
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets.frame import Frame
from tomatoforge.generator.capture import Capture, Darkroom
from tomatoforge.generator.jobs import Generated, Job, run_job
from tomatoforge.generator.settings import SCENE_PRESETS, GeneratorSettings
from tomatoforge.generator.unreal.airsim_settings import DEFAULT_PORT, LOOPBACK
from tomatoforge.generator.unreal.bundle import Bundle, Scenes
from tomatoforge.generator.unreal.camera import SimulatorCamera, retried
from tomatoforge.generator.unreal.canvas import Canvas
from tomatoforge.generator.unreal.connection import ConnectionLostError
from tomatoforge.generator.unreal.engine import Engine
from tomatoforge.generator.unreal.reading import Reader
from tomatoforge.generator.unreal.simulators import OwnSimulator, RunningSimulator, Simulator


def capture(
    bundle: str | Path,
    *,
    out: str | Path,
    project: str | Path | None = None,
    editor: str | Path | None = None,
    host: str | None = None,
    port: int | None = None,
    scenes: Scenes = None,
    settle: int = 12,
    lossless: bool = False,
    timeout: int = 120,
    start_timeout: float = 1800,
) -> Generated:
    """Capture the bundle's scenes into the dataset `out`. The same call resumes it.

    With a `project`, each level runs in a simulator of its own. Without, one must be running at `host` and
    `port`, by default the plugin's port on loopback. `settle` frames are thrown away after each move.
    `timeout` is seconds for a reply, and `start_timeout` for a level to start.
    """
    if settle < 0 or timeout < 1 or not 0 < (DEFAULT_PORT if port is None else port) < 65536:
        raise TomatoforgeError("--settle must be 0 or more, --timeout 1 or more, and --port from 1 to 65535")
    if (project and (host or port)) or (editor and not project):
        raise TomatoforgeError(
            "give --project and --editor to start a simulator, or --host and --port to join one"
        )
    source = Bundle.open(bundle)
    description, chosen = source.description, source.choose(scenes)
    if description.settings is None:
        raise TomatoforgeError(f"{bundle} was made by 'unreal check'; give a bundle from 'unreal export'")
    if description.version != __version__:
        raise TomatoforgeError(
            f"{bundle} was exported by tomatoforge {description.version}, whose scenes may differ from "
            f"those of {__version__}; capture with that version, or export again"
        )
    settings = SCENE_PRESETS.load(None, description.settings | {"frames": description.frames})
    simulator: Simulator
    if project:
        simulator = OwnSimulator(source, Engine.find(project, editor), timeout, start_timeout)
    else:
        simulator = RunningSimulator(source, host or LOOPBACK, port or DEFAULT_PORT, timeout, start_timeout)
    with closing(simulator):
        job = Job(settings, description.seed, _Frames(source, simulator, settle), "unreal", lossless)
        return run_job(job, out, scenes=set(chosen))


@dataclass(frozen=True)
class _Frames:
    """A job's source of frames."""

    bundle: Bundle
    simulator: Simulator
    settle: int

    def __call__(self, settings: GeneratorSettings, seed: int, number: int, count: int) -> Iterator[Frame]:
        from tomatoforge.generator.staging import stage_scene  # importing it claims a device

        manifest, restarts = self.bundle.manifest(number), self.simulator.restarts
        connection = self.simulator.open(manifest)
        stage = stage_scene(settings, seed, number)
        if stage.scene.first_ids[-1] - 1 != manifest.organs:
            raise TomatoforgeError(
                f"scene {number} no longer grows as it did when it was exported. A file that its settings "
                "name, or a library, has changed; export to a new folder"
            )
        reader = Reader(stage.scene, stage.geometry.probe, manifest)
        darkroom = Darkroom(stage.scene, number, settings.frames_per_scene)
        camera = SimulatorCamera(connection, stage.scene.lighting, self.settle)
        shots, index = self.bundle.shots(number), 0
        while index < count:
            try:
                seen = _sound_capture(camera, reader, Canvas.of(shots[index].lens.pinhole))
            except TomatoforgeError as error:
                if not (isinstance(error, ConnectionLostError) and restarts):
                    raise TomatoforgeError(
                        f"scene {number}, frame {index}: {error}. Finished scenes are kept"
                    ) from None
                restarts -= 1
                camera = SimulatorCamera(self.simulator.open(manifest), stage.scene.lighting, self.settle)
                continue
            yield darkroom.frame(index, shots[index], seen)
            index += 1


def _sound_capture(camera: SimulatorCamera, reader: Reader, canvas: Canvas) -> Capture:
    return retried(lambda: reader.read(camera.shoot(canvas), canvas))
