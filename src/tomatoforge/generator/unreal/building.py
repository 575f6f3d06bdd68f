"""`unreal build`: a bundle's levels, made by its own scripts in a headless editor."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.progress import progress
from tomatoforge.generator.unreal.bundle import Bundle, Scenes
from tomatoforge.generator.unreal.engine import Engine
from tomatoforge.generator.unreal.manifest import LevelManifest, Record


@dataclass(frozen=True)
class Built:
    levels: tuple[str, ...]  # the packages of the chosen scenes
    built: int  # how many of them this call built


class _Result(Record):
    """What the editor scripts write. The editor's exit code says nothing."""

    built: list[str]  # the levels' tags
    error: str | None


def build(
    bundle: str | Path,
    *,
    project: str | Path,
    editor: str | Path | None = None,
    scenes: Scenes = None,
    force: bool = False,
    timeout: float = 7200,
) -> Built:
    """Build the levels that `project` lacks, or with `force` all of them. `timeout` is seconds for each."""
    source, engine = Bundle.open(bundle), Engine.find(project, editor)
    chosen, levels, built = source.choose(scenes), [], 0
    with progress("Building", len(chosen)) as advance:
        for scene in chosen:
            manifest = source.manifest(scene)
            if force or not is_built(engine, manifest):
                _run_scripts(engine, source, scene, manifest, timeout)
                built += 1
            levels.append(manifest.level)
            advance(1)
    return Built(tuple(levels), built)


def is_built(engine: Engine, manifest: LevelManifest) -> bool:
    result = engine.record_file(manifest.level, ".json")
    present = result.is_file() and engine.level_file(manifest.level).is_file()
    return present and manifest.tag in _Result.read(result).built


def _run_scripts(engine: Engine, bundle: Bundle, scene: int, manifest: LevelManifest, timeout: float) -> None:
    """One editor to a scene, so that its memory stays bounded and a crash loses little."""
    result, log = (engine.record_file(manifest.level, suffix) for suffix in (".json", "-build.log"))
    result.unlink(missing_ok=True)
    arguments = ["-EnablePlugins=PythonScriptPlugin", f"-ExecutePythonScript={bundle.script.as_posix()}"]
    variables = {"TOMATOFORGE_SCENE": bundle.scene_folder(scene).name, "TOMATOFORGE_RESULT": str(result)}
    with engine.running(arguments, log, variables) as process:
        try:
            process.wait(timeout)
        except subprocess.TimeoutExpired:
            raise TomatoforgeError(
                f"the editor had not built scene {scene} after {timeout:g} s; see {log}, or raise --timeout"
            ) from None
    if not result.is_file():
        raise TomatoforgeError(
            f"the editor ended with code {process.returncode} before it had built scene {scene}. It may have "
            f"crashed, or the project's plugins may need compiling; see {log}"
        )
    if not is_built(engine, manifest):
        cause = _Result.read(result).error or "the level was not saved"
        raise TomatoforgeError(f"scene {scene} was not built: {cause}; see {log}")
