"""Problems that Cosys-AirSim's users have reported. Each is survived, or stops the run with its cause."""

import asyncio
import shutil
import socket

import numpy as np
import pytest

from tests.unreal.boxes import boxes_for_plants, capture_boxes, export_boxes
from tests.unreal.install import build_here, make_project, simulator
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.generator import unreal
from tomatoforge.generator.light import Flash, Lighting
from tomatoforge.generator.unreal.bundle import Bundle
from tomatoforge.generator.unreal.check_scene import check_scene


@pytest.fixture(scope="module")
def clean(boxes, tmp_path_factory):
    with simulator(*boxes) as server:
        done = capture_boxes(boxes[0], tmp_path_factory.mktemp("clean"), server)
    assert done.frames == 4 and server.calls.count("simLoadLevel") == 1
    # Setting ids at run time is reported to do nothing, or to crash.
    assert not any("ObjectID" in call for call in server.calls)
    return shards(done.folder)


def shards(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.parquet")}


@pytest.mark.parametrize(
    "fault", ["empty images", "four channels", "pose lags", "images lag", "rounding", "slow depth"]
)
def test_survives(boxes, clean, tmp_path, fault):
    with simulator(*boxes, [fault]) as server:
        capture_boxes(boxes[0], tmp_path, server)
    assert shards(tmp_path) == clean
    assert (server.frames > 4) == (fault in ("empty images", "pose lags", "images lag"))


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("black labels", "all black.*Nanite"),
        ("one black mesh", "partly black.*Nanite"),
        ("lod", "label.*LODs"),
        ("stale ids", "label of plant . is misplaced"),
        ("grey", r"unknown colours, such as \(100, 100, 100\)"),
        ("grey of the palette", "misplaced"),
        ("old palette", "unknown colours.*palette"),
        ("always empty", "depth image is empty"),
        ("no layer", "label image is empty.*annotation name does not exist"),
        ("pose stuck", "from the pose that it was given"),
        ("bottom row first", "labels are not where"),
        ("bgr", "unknown colours|labels are not where|is misplaced"),
        ("depth along rays", "not planar depth"),
        ("fixed near plane", "within 10 cm.*Near Clip Plane"),
        ("old protocol", "protocol 1"),
    ],
)
def test_stops_and_writes_nothing(boxes, tmp_path, fault, cause):
    with simulator(*boxes, [fault]) as server, pytest.raises(TomatoforgeError, match=cause):
        capture_boxes(boxes[0], tmp_path, server)
    assert not shards(tmp_path)


def test_captures_without_lumen_are_refused(boxes, tmp_path):
    def without_lumen(settings):
        del settings["CameraDefaults"]["CaptureSettings"][1]["LumenGIEnable"]

    with (
        simulator(*boxes, change=without_lumen) as server,
        pytest.raises(TomatoforgeError, match="LumenGIEnable"),
    ):
        capture_boxes(boxes[0], tmp_path, server)


def test_a_drop_fails_at_once_and_the_run_resumes(boxes, clean, tmp_path):
    with simulator(*boxes, ["drop at frame 4"]) as server:
        # With this timeout, a client that waited for it would report that instead.
        with pytest.raises(TomatoforgeError, match=r"scene 1, frame 1: the connection .* was lost"):
            capture_boxes(boxes[0], tmp_path, server, timeout=10)
        assert len(shards(tmp_path)) == 1
        assert capture_boxes(boxes[0], tmp_path, server).rendered == 2
    assert shards(tmp_path) == clean


def test_a_silent_simulator_times_out(boxes, tmp_path):
    with simulator(*boxes, ["slow depth"]) as server, pytest.raises(TomatoforgeError, match="did not answer"):
        capture_boxes(boxes[0], tmp_path, server, timeout=1)


def test_no_simulator(boxes, tmp_path):
    with (
        socket.socket() as held,
        pytest.raises(TomatoforgeError, match=r"no simulator answers at 127\.0\.0\.1"),
    ):
        held.bind(("127.0.0.1", 0))
        unreal.capture(boxes[0], out=tmp_path, port=held.getsockname()[1])


def test_a_slow_start_is_awaited_and_a_crash_restarted(boxes, clean, editor, tmp_path, monkeypatch):
    bundle, project = boxes[0], make_project(tmp_path / "p")
    options = {"project": project, "editor": editor, "scenes": "0"}
    with pytest.raises(TomatoforgeError, match="run 'unreal build' first"):
        unreal.capture(bundle, out=tmp_path / "data", **options)
    unreal.build(bundle, **options)
    monkeypatch.setenv("FAKE_FAULTS", "slow start,drop at frame 2")
    with boxes_for_plants():
        with pytest.raises(TomatoforgeError, match="Start-up is slow"):
            unreal.capture(bundle, out=tmp_path / "data", start_timeout=0.3, **options)
        assert unreal.capture(bundle, out=tmp_path / "data", **options).frames == 2
    assert shards(tmp_path / "data").items() < clean.items()


def test_another_bundles_level_is_refused(boxes, tmp_path):
    other = export_boxes(tmp_path / "b", seed=5, frames=1)
    with simulator(*boxes) as server, pytest.raises(TomatoforgeError, match="not this bundle's"):
        capture_boxes(other, tmp_path / "data", server)
    assert not server.frames


@pytest.mark.parametrize("scene", [0, 1], ids=["running", "loaded"])
def test_a_level_from_an_earlier_export_is_refused(boxes, tmp_path, scene):
    bundle = Bundle.open(shutil.copytree(boxes[0], tmp_path / "b"))
    manifest = bundle.manifest(scene)
    manifest.model_copy(update={"tag": manifest.tag + "0"}).write(bundle.manifest_path(scene))
    with simulator(*boxes) as server, pytest.raises(TomatoforgeError, match="out of date"):
        capture_boxes(bundle.folder, tmp_path / "data", server, scenes=[scene])


def test_a_scene_that_grows_differently_is_refused(boxes, tmp_path):
    with simulator(*boxes) as server, pytest.raises(TomatoforgeError, match="no longer grows"):
        capture_boxes(boxes[0], tmp_path, server, scene={"placements": check_scene().placements * 2})


def test_works_inside_an_event_loop(boxes, clean, tmp_path):
    async def notebook(server):
        capture_boxes(boxes[0], tmp_path, server)

    with simulator(*boxes) as server:
        asyncio.run(notebook(server))
    assert shards(tmp_path) == clean


def test_the_flash_follows_the_camera(tmp_path):
    night = {"lighting": Lighting(np.full((2, 2, 3), 0.01, np.float32), Flash((0.05, 0, 0), (1, 1, 1)))}
    bundle, project = export_boxes(tmp_path / "b", scene=night, frames=1), make_project(tmp_path / "p")
    build_here(bundle, project)
    with simulator(bundle, project) as server:
        capture_boxes(bundle, tmp_path / "data", server, scene=night)
    np.testing.assert_allclose(list(server.moved.values()), [[0.25, 2.2, -0.8]], atol=0.003)
