"""Finding and starting the Unreal editor for a project."""

import configparser
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets.manifest import read_description

_PROGRAMS = ("Win64/UnrealEditor-Cmd.exe", "Linux/UnrealEditor-Cmd", "Linux/UnrealEditor")
_HEADLESS = ("-unattended", "-nosplash", "-nosound", "-RenderOffscreen", "-stdout", "-FullStdOutLogOutput")
_GRACE = 20  # seconds to close in, before it is killed


@dataclass(frozen=True)
class Engine:
    editor: Path
    project: Path  # the .uproject file

    @classmethod
    def find(cls, project: str | Path, editor: str | Path | None = None) -> Self:
        """`project` is a .uproject or its folder; `editor` is the program or the engine's folder."""
        path = Path(project).absolute()
        files = sorted(path.glob("*.uproject")) if path.is_dir() else [path]
        if len(files) != 1 or files[0].suffix != ".uproject" or not files[0].is_file():
            raise TomatoforgeError(f"{project} is neither a .uproject file nor a folder with just one")
        version = str(read_description(files[0].parent, files[0].name).get("EngineAssociation", ""))
        editor = editor or os.environ.get("UE_ROOT")
        for place in [Path(editor).absolute()] if editor else _installations(version):
            for program in (place, *(place / "Engine/Binaries" / name for name in _PROGRAMS)):
                if program.is_file():
                    return cls(program, files[0])
        missing = f"there is no Unreal editor at {editor}" if editor else f"found no Unreal Engine {version}"
        raise TomatoforgeError(f"{missing}; give --editor, or set UE_ROOT, as the folder that holds 'Engine'")

    def level_file(self, level: str) -> Path:
        return self.project.parent / "Content" / f"{level.removeprefix('/Game/')}.umap"

    def record_file(self, level: str, suffix: str) -> Path:
        """Where a level's result and logs are kept."""
        return self.project.parent / "Saved" / f"{level.removeprefix('/Game/')}{suffix}"

    @contextmanager
    def running(
        self, arguments: Sequence[str], log: Path, variables: Mapping[str, str] | None = None
    ) -> Iterator["subprocess.Popen[bytes]"]:
        """The editor without a window. It is ended when the block is left."""
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("wb") as output:
            process = subprocess.Popen(
                [str(self.editor), str(self.project), *arguments, *_HEADLESS],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env={**os.environ, **(variables or {})},
            )
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE)
            process.kill()
            process.wait()


def _installations(version: str) -> Iterator[Path]:
    """Where an engine may be. `version` is a release such as "5.5", or the id of a build from source."""
    launcher = Path(os.environ.get("PROGRAMDATA", "C:/ProgramData"), "Epic/UnrealEngineLauncher")
    with suppress(OSError, ValueError, KeyError):
        for entry in json.loads((launcher / "LauncherInstalled.dat").read_bytes())["InstallationList"]:
            if entry["AppName"] == f"UE_{version}":
                yield Path(entry["InstallLocation"])
    yield Path(os.environ.get("PROGRAMFILES", "C:/Program Files"), "Epic Games", f"UE_{version}")
    if sys.platform == "win32":
        import winreg

        builds = r"Software\Epic Games\Unreal Engine\Builds"
        with suppress(OSError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, builds) as key:
            yield Path(winreg.QueryValueEx(key, version)[0])
    registered = configparser.ConfigParser(strict=False, interpolation=None)
    with suppress(configparser.Error, KeyError):
        registered.read(Path.home() / ".config/Epic/UnrealEngine/Install.ini", encoding="utf-8-sig")
        for name, place in registered["Installations"].items():
            if name.strip("{}").removeprefix("ue_") == version.strip("{}").lower():
                yield Path(place)
    if program := shutil.which("UnrealEditor-Cmd") or shutil.which("UnrealEditor"):
        yield Path(program)
