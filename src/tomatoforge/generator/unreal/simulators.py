"""Getting a simulator that runs a given level: one that we start, or one that is already running."""

import json
import socket
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from tomatoforge.core.errors import TomatoforgeError, require_extra
from tomatoforge.core.files import write_json
from tomatoforge.core.settings import differences
from tomatoforge.generator.unreal.airsim_settings import LOOPBACK
from tomatoforge.generator.unreal.building import is_built
from tomatoforge.generator.unreal.bundle import Bundle
from tomatoforge.generator.unreal.camera import colour_request
from tomatoforge.generator.unreal.connection import Connection, ConnectionLostError
from tomatoforge.generator.unreal.engine import Engine
from tomatoforge.generator.unreal.manifest import LEVEL_TAG, LevelManifest

_PROTOCOL = 4
_POLL = 0.2  # seconds
_GAME = (
    "-game",
    "-NoTextureStreaming",
    # Or the first frames would show the grey stand-in of a material that is still compiling.
    "-ini:Engine:[DevOptions.Shaders]:bAllowAsynchronousShaderCompiling=False",
)
_CONSOLE = (
    "r.DetailMode 2",  # on a lower scalability, the plugin's scene camera renders wrongly
    "r.SetNearClipPlane 1",  # centimetres; the usual 10 would cut away leaves that cameras come close to
    "r.DepthOfFieldQuality 0",  # the darkroom adds defocus
    "t.IdleWhenNotForeground 0",
)


class Simulator(ABC):
    restarts = 0  # for a scene, after a crash

    def __init__(self, bundle: Bundle, timeout: int, start_timeout: float) -> None:
        require_extra("unreal", "cosysairsim")
        self._bundle, self._timeout, self._start_timeout = bundle, timeout, start_timeout
        self._open = ExitStack()

    def open(self, manifest: LevelManifest) -> Connection:
        """A connection to the manifest's level, which lasts until the next is opened."""
        self.close()
        connection = self._reach(manifest)
        if _level_tags(connection) != [manifest.tag]:
            raise _another_level(manifest)
        self._check_settings(connection)
        for command in _CONSOLE:
            connection.call("simRunConsoleCommand", command)
        return connection

    def close(self) -> None:
        self._open.close()

    @abstractmethod
    def _reach(self, manifest: LevelManifest) -> Connection: ...

    def _connect(self, host: str, port: int) -> Connection:
        connection = Connection(host, port, self._timeout)
        try:
            version, oldest = map(connection.call, ("getServerVersion", "getMinRequiredClientVersion"))
            if not oldest <= _PROTOCOL <= version:
                raise TomatoforgeError(
                    f"the simulator speaks protocol {version}, not {_PROTOCOL}; use Cosys-AirSim 3.3 to 3.5"
                )
            # The server answers long before the shaders have compiled, but a picture waits for them.
            connection.call("simGetImages", [colour_request()])
        except BaseException:
            connection.close()
            raise
        self._open.callback(connection.close)
        return connection

    def _wait(self, attempt: Callable[[], Connection | None], manifest: LevelManifest) -> Connection:
        deadline = time.monotonic() + self._start_timeout
        while time.monotonic() < deadline:
            with suppress(ConnectionLostError):
                if connection := attempt():
                    return connection
            time.sleep(_POLL)
        raise TomatoforgeError(
            f"{manifest.level} was not running after {self._start_timeout:g} s. Start-up is slow with many "
            f"actors, and it has {len(manifest.actors)}: raise --start-timeout, or export with a lower "
            "--max-fruit"
        )

    def _check_settings(self, connection: Connection) -> None:
        try:
            running = json.loads(connection.call("getSettingsString"))
        except ValueError:
            running = {}
        if changes := list(differences(_decisive(self._bundle.read_airsim_settings()), _decisive(running))):
            raise TomatoforgeError(
                f"the simulator has other settings than the bundle: {'; '.join(changes[:3])[:300]}. "
                f'Start it with -settings="{self._bundle.airsim_settings}"'
            )


class OwnSimulator(Simulator):
    """The project as a headless game, started afresh for each level on a free loopback port."""

    restarts = 2

    def __init__(self, bundle: Bundle, engine: Engine, timeout: int, start_timeout: float) -> None:
        super().__init__(bundle, timeout, start_timeout)
        self._engine = engine

    def _reach(self, manifest: LevelManifest) -> Connection:
        if not is_built(self._engine, manifest):
            raise TomatoforgeError(f"{self._engine.project} lacks {manifest.level}; run 'unreal build' first")
        with socket.create_server((LOOPBACK, 0)) as free:
            port = free.getsockname()[1]
        settings = Path(self._open.enter_context(tempfile.TemporaryDirectory()), "settings.json")
        write_json(
            settings, self._bundle.read_airsim_settings() | {"LocalHostIp": LOOPBACK, "ApiServerPort": port}
        )
        log = self._engine.record_file(manifest.level, "-capture.log")
        arguments = [manifest.level, *_GAME, f"-settings={settings.as_posix()}"]
        process = self._open.enter_context(self._engine.running(arguments, log))

        def attempt() -> Connection:
            if process.poll() is not None:
                raise TomatoforgeError(f"the simulator ended with code {process.returncode}; see {log}")
            return self._connect(LOOPBACK, port)

        return self._wait(attempt, manifest)


class RunningSimulator(Simulator):
    """One that the user started. It is asked to load each level."""

    def __init__(self, bundle: Bundle, host: str, port: int, timeout: int, start_timeout: float) -> None:
        super().__init__(bundle, timeout, start_timeout)
        self._address = host, port

    def _reach(self, manifest: LevelManifest) -> Connection:
        try:
            connection = self._connect(*self._address)
        except ConnectionLostError:
            raise TomatoforgeError(
                "no simulator answers at {}:{}; start one, or give --project".format(*self._address)
            ) from None
        before = _level_tags(connection)
        if any(tag.startswith(manifest.tag.rpartition("-")[0]) for tag in before):
            return connection
        with suppress(ConnectionLostError):  # the server goes down with the old level
            if not connection.call("simLoadLevel", manifest.level):
                raise _another_level(manifest)

        def attempt() -> Connection | None:
            self.close()
            connection = self._connect(*self._address)
            return None if _level_tags(connection) in ([], before) else connection

        return self._wait(attempt, manifest)


def _level_tags(connection: Connection) -> list[str]:
    return [tag for _, tag in connection.call("simListSceneObjectsTags", f"{LEVEL_TAG}.*")]


def _another_level(manifest: LevelManifest) -> TomatoforgeError:
    return TomatoforgeError(
        f"the simulator's level is not this bundle's {manifest.level}, which is missing from its project or "
        "out of date; run 'unreal build --force', then start the simulator again"
    )


def _decisive(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that decide what is captured."""
    captures = settings.get("CameraDefaults", {}).get("CaptureSettings", [])
    return {
        **{key: settings.get(key) for key in ("SimMode", "Annotation")},
        **{f"ImageType {capture.get('ImageType', 0)}": capture for capture in captures},
    }
