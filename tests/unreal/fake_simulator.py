"""Cosys-AirSim's server on loopback, serving the fake editor's levels, with its users' faults."""

import json
import re
import socket
import threading
import time
from contextlib import suppress

import msgpack
import numpy as np

from tests.unreal.fake_editor import Content
from tests.unreal.fake_renderer import PALETTE, Level


class DroppedError(Exception):
    pass


class Simulator:
    def __init__(self, project, level, settings, faults=(), port=0):
        assert settings["LocalHostIp"] == "127.0.0.1" and settings["SimMode"] == "ComputerVision"
        self.settings, self.faults, self.calls, self.frames = settings, set(faults), [], 0
        self.moved = {}
        self._content, self._renders, self._stopped = Content(project), {}, threading.Event()
        self._start(level)
        self._listener = socket.create_server(("127.0.0.1", port))
        self._listener.settimeout(0.02)
        self.port = self._listener.getsockname()[1]

    def _start(self, level):
        self.level = Level(self._content.load(level), self.settings["Annotation"][0]["Name"])
        self._renders.clear()
        self._pose = self._shown = ((0.0, 0.0, 0.0), (1.0, 0.0, 0.0, 0.0))
        self._near, self._field, self._since_move = 10.0, 90.0, 0

    def __enter__(self):
        self._thread = threading.Thread(target=self.serve)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self._thread.join()

    def serve(self):
        with self._listener:
            while not self._stopped.is_set():
                with (
                    suppress(TimeoutError, DroppedError, ConnectionError),
                    self._listener.accept()[0] as client,
                ):
                    self._talk(client)

    def _talk(self, client):
        unpacker = msgpack.Unpacker()
        client.settimeout(30)
        while data := client.recv(65536):
            unpacker.feed(data)
            for _, number, name, arguments in unpacker:
                self.calls.append(name)
                known = hasattr(self, name)
                result = getattr(self, name)(*arguments) if known else None
                reply = [
                    1,
                    number,
                    None if known else f"rpclib: server could not find function '{name}'",
                    result,
                ]
                client.sendall(msgpack.packb(reply, use_single_float=True))
                if name == "simLoadLevel" and result:
                    raise DroppedError

    def getServerVersion(self):
        return 1 if "old protocol" in self.faults else 4

    def getMinRequiredClientVersion(self):
        return self.getServerVersion()

    def getSettingsString(self):
        return json.dumps(self.settings)

    def simLoadLevel(self, level):
        if found := bool(self._content.saved(level)):
            self._start(level)
        return found

    def simListSceneObjectsTags(self, pattern):
        actors = self.level.actors
        return [[a.name, t] for a in actors for t in a.properties.get("tags", []) if re.fullmatch(pattern, t)]

    def simRunConsoleCommand(self, command):
        if command.startswith("r.SetNearClipPlane") and "fixed near plane" not in self.faults:
            self._near = float(command.split()[1])
        return True

    def simSetVehiclePose(self, pose, ignore_collision, vehicle):
        assert ignore_collision is True
        place, turn, before = pose["position"], pose["orientation"], self._pose
        self._pose = tuple(place[f"{a}_val"] for a in "xyz"), tuple(turn[f"{a}_val"] for a in "wxyz")
        self._since_move *= self._pose == before

    def simSetObjectPose(self, name, pose, teleport):
        (actor,) = (actor for actor in self.level.actors if actor.name == name)
        self.moved[name] = [pose["position"][f"{axis}_val"] for axis in "xyz"]
        return actor.component.properties["mobility"].name == "MOVABLE"

    def simSetCameraFov(self, camera, degrees, vehicle):
        self._field = degrees

    def simGetCameraInfo(self, camera, vehicle):
        return {"proj_mat": {"matrix": [[0, 1, 0, 0], [0, 0, -1, 0], [0, 0, 0, self._near], [-1, 0, 0, 0]]}}

    def simSetAnnotationObjectID(self, layer, mesh, index, is_regex):
        """It claims success and changes nothing, or crashes."""
        if is_regex:
            raise DroppedError
        return True

    def simSetSegmentationObjectID(self, mesh, index, is_regex):
        return self.simSetAnnotationObjectID("", mesh, index, is_regex)

    def simGetImages(self, requests, vehicle):
        self._since_move += 1
        late = self.faults & {"pose lags", "images lag"} and self._since_move <= 3
        if not late and "pose stuck" not in self.faults:
            self._shown = self._pose
        if len(requests) > 1:
            self.frames += 1
            if f"drop at frame {self.frames}" in self.faults:
                raise DroppedError
            if "slow depth" in self.faults and self.frames == 1:
                time.sleep(2.3)
        return [self._image(request) for request in requests]

    def _image(self, request):
        kind, (place, turn) = (
            request["image_type"],
            self._pose if "images lag" in self.faults else self._shown,
        )
        assert request["camera_name"] == "front_center" and not request["compress"]
        reply = {
            "camera_position": dict(zip(("x_val", "y_val", "z_val"), place, strict=True)),
            "camera_orientation": dict(zip(("w_val", "x_val", "y_val", "z_val"), turn, strict=True)),
            **{"width": 0, "height": 0, "image_data_uint8": b"", "image_data_float": [], "message": ""},
        }
        layers = [] if "no layer" in self.faults else [layer["Name"] for layer in self.settings["Annotation"]]
        if kind == 11 and request["annotation_name"] not in layers:
            return reply | {"message": "annotation name does not exist for this camera"}
        if kind == 1 and (
            "always empty" in self.faults or ("empty images" in self.faults and self.frames % 3)
        ):
            return reply
        captures = {
            capture["ImageType"]: capture for capture in self.settings["CameraDefaults"]["CaptureSettings"]
        }
        own = captures.get(kind, {"Width": 256, "Height": 144})
        size = own["Width"], own["Height"]
        colour, depth, owner = self._render(size)
        image = {0: lambda: colour, 1: lambda: self._depth(depth), 11: lambda: self._labels(owner)}[kind]()
        image = image[::-1] if "bottom row first" in self.faults else image
        reply |= {"width": size[0], "height": size[1]}
        if request["pixels_as_float"]:
            return reply | {"image_data_float": image.astype(np.float16).ravel().tolist()}
        image = image[..., ::-1] if "bgr" in self.faults else image
        if "four channels" in self.faults:
            image = np.dstack([image, np.full(image.shape[:2], 255)])
        return reply | {"image_data_uint8": image.astype(np.uint8).tobytes()}

    def _render(self, size):
        (north, east, down), (w, x, y, z) = self._shown
        position = self.level.start + 100 * np.array([north, east, -down])
        key = (*position, w, x, y, z, size, self._field, self._near)
        if key not in self._renders:
            self._renders[key] = self.level.render(position, (w, -x, -y, z), size, self._field, self._near)
        images = self._renders[key]
        return [image[:, ::-1] for image in images] if "mirrored" in self.faults else images

    def _depth(self, depth):
        if "depth along rays" in self.faults:
            y, x = np.indices(depth.shape) - (np.array(depth.shape)[:, None, None] - 1) / 2
            focal = depth.shape[1] / 2 / np.tan(np.radians(self._field) / 2)
            return depth * np.sqrt(1 + (x * x + y * y) / focal**2)
        return depth / 2 if "half scale" in self.faults else depth

    def _labels(self, owner):
        indices = self.level.indices[owner]
        largest = indices == np.bincount(indices.ravel().clip(0))[2:].argmax() + 2
        if "lod" in self.faults:
            indices = np.where(np.roll(largest, 3, axis=1), indices[largest][0], indices)
        if "stale ids" in self.faults:
            indices = np.where(largest, 1, indices)
        if "black labels" in self.faults or "one black mesh" in self.faults:
            indices = np.where(largest | ("black labels" in self.faults), -1, indices)
        colours = np.where(indices[..., None] < 0, 0, PALETTE[indices]).astype(int)
        if "old palette" in self.faults:
            colours = np.random.default_rng(0).integers(256, size=(20_000, 3))[indices]
        if "grey" in self.faults:
            colours[largest] = 100
        if "grey of the palette" in self.faults:
            colours[largest] = 128
        if "rounding" in self.faults:
            colours += np.random.default_rng(0).integers(-3, 4, colours.shape)
        return colours.clip(0, 255)
