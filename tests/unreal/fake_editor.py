"""A stateful stand-in for the `unreal` module. Every name, argument and property must be in the stub.

Only what is saved reaches the project's Content folder, from which the fake simulator loads its level.
"""

import pickle
import re
import runpy
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import numpy as np
from PIL import Image

from tests.unreal import stub

_PINS = {"Multiply": "A B", "Add": "A B", "DotProduct": "A B", "LinearInterpolate": "A B Alpha"}
_ENGINE_TEXTURES = ("/Engine/EngineResources/WhiteSquareTexture", "/Engine/EngineMaterials/DefaultNormal")
_COMPONENTS = ("StaticMesh", "SkyLight", "DirectionalLight", "PointLight")
_PLAIN = {"bool": bool, "float": (int, float), "double": (int, float), "int": int, "str": str, "Name": str}
checked = set()  # every name that has been looked up in the stub


@dataclass(frozen=True)
class Member:
    kind: str
    name: str


class Thing:
    """An object or struct of the stub's class `kind`."""

    def __init__(self, kind, **state):
        vars(self).update(state, kind=kind, properties={}, path=None)

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        definition = stub.method(self.kind, name)
        checked.add(name)
        if any(getattr(d, "id", "") == "property" for d in definition.decorator_list):
            return self.properties[name]
        return _caller(definition, self)


@dataclass(frozen=True)
class Kind:
    name: str

    def __call__(self, *arguments, **keywords):
        thing = Thing(self.name)
        thing.properties.update(_checked(stub.method(self.name, "__init__"), arguments, keywords))
        return thing

    def __instancecheck__(self, value):
        return _fits(value, self.name)

    def __getattr__(self, name):
        checked.add(name)
        if name in stub.describe(self.name).members:
            return Member(self.name, name)
        definition = stub.method(self.name, name)
        assert definition.args.args[0].arg == "cls", f"{name} needs an instance"
        return _caller(definition, self)


def _fits(value, annotation):
    if inner := re.fullmatch(r"(?:Array|Optional)\[(.*)\]", annotation):
        if annotation.startswith("Optional"):
            return value is None or _fits(value, inner[1])
        return isinstance(value, list) and all(_fits(item, inner[1]) for item in value)
    if annotation in _PLAIN:
        return isinstance(value, _PLAIN[annotation]) and isinstance(value, bool) == (annotation == "bool")
    if annotation.startswith("Union[Class"):
        return isinstance(value, Kind)
    plain = {"Any": object, "object": object, "Union[Name, str]": str, "Mapping[str, object]": dict}
    if annotation in plain:
        return isinstance(value, plain[annotation])
    wanted = "Class" if annotation == "type(Class)" else annotation
    return isinstance(value, Thing | Member) and wanted in stub.lineage(value.kind)


def _checked(definition, arguments, keywords):
    bound = stub.bind(definition, arguments, keywords)
    for name, (value, annotation) in bound.items():
        if not _fits(value, annotation):
            raise TypeError(f"{definition.name}: {name} must be {annotation}, not {value!r}")
    return {name: value for name, (value, _) in bound.items()}


def _caller(definition, target):
    def call(*arguments, **keywords):
        return getattr(Editor.current, definition.name)(
            target, *_checked(definition, arguments, keywords).values()
        )

    return call


def _struct(kind, **values):
    thing = Thing(kind)
    thing.properties.update(values)
    return thing


def _xyz(vector):
    return np.array([vector.properties[axis] for axis in "xyz"], float)


class Content:
    """The project's saved assets. They refer to each other by path."""

    def __init__(self, project):
        self.folder, self.loaded = Path(project).parent / "Content", {}

    def file(self, path, suffix=""):
        assert path.startswith("/Game/"), path
        return self.folder / (path.removeprefix("/Game/") + suffix)

    def saved(self, path):
        return next((f for f in (self.file(path, ".uasset"), self.file(path, ".umap")) if f.exists()), None)

    def load(self, path):
        if path not in self.loaded:
            if path.startswith("/Engine/"):
                return Thing("Texture2D") if path in _ENGINE_TEXTURES else None

            class Loader(pickle.Unpickler):
                persistent_load = self.load

            with self.saved(path).open("rb") as file:
                self.loaded[path] = Loader(file).load()
        return self.loaded[path]

    def save(self, asset):
        class Saver(pickle.Pickler):
            def persistent_id(self, value):
                return value.path if isinstance(value, Thing) and value is not asset else None

        path = self.file(asset.path, ".umap" if asset.kind == "World" else ".uasset")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            Saver(file).dump(asset)
        return True

    def add(self, path, asset):
        if path in self.loaded or self.saved(path):
            return None
        asset.path, self.loaded[path] = path, asset
        return asset


class Editor:
    """Each public method is the stub's method of that name; the first argument is what it was called on."""

    current = None

    def __init__(self, project, faults=()):
        self.content, self.faults, self.world = Content(project), set(faults), None

    def module(self):
        def find(name):
            if name.startswith("__"):
                raise AttributeError(name)
            checked.add(name)
            return Kind(name) if stub.has_class(name) else _caller(stub.function(name), None)

        Editor.current, module = self, ModuleType("unreal")
        module.__getattr__ = find
        return module

    def run(self, script):
        sys.modules["unreal"] = self.module()
        try:
            runpy.run_path(str(script), run_name="__main__")
        finally:
            del sys.modules["unreal"]

    # Reflection.

    def static_class(self, kind):
        return Thing("Class", names=kind.name)

    def get_editor_subsystem(self, _, kind):
        assert "EditorSubsystem" in stub.lineage(kind.name)
        return Thing(kind.name)

    def get_asset_tools(self, _):
        return Thing("AssetTools")

    def load_class(self, _, outer, path):
        known = path == "/Script/AirSim.AirSimGameMode" and "no plugin" not in self.faults
        return Thing("Class", names="AirSimGameMode") if known else None

    def log(self, _, text):
        print(text)

    def get_editor_property(self, thing, name):
        return thing.properties.setdefault(name, Thing(stub.editor_property(thing.kind, name)[0]))

    def set_editor_property(self, thing, name, value):
        kind, writable = stub.editor_property(thing.kind, name)
        if not writable or not (_fits(value, kind) or (value is None and stub.has_class(kind))):
            raise TypeError(f"{thing.kind}.{name} ({kind}) cannot be set to {value!r}")
        thing.properties[name] = value

    def set_editor_properties(self, thing, properties):
        for name, value in properties.items():
            self.set_editor_property(thing, name, value)

    # Assets.

    def does_asset_exist(self, _, path):
        return path in self.content.loaded or bool(self.content.saved(path))

    def does_directory_exist(self, _, path):
        return self.content.file(path).is_dir()

    def delete_directory(self, _, path):
        shutil.rmtree(self.content.file(path))
        self.content.loaded = {p: a for p, a in self.content.loaded.items() if not p.startswith(path + "/")}
        return True

    def load_asset(self, _, path):
        return self.content.load(path)

    def save_loaded_asset(self, _, asset, only_if_dirty=True):
        return self.content.save(asset)

    def save_directory(self, _, folder, only_if_dirty=True):
        return all(self.content.save(a) for p, a in self.content.loaded.items() if p.startswith(folder + "/"))

    def create_asset(self, _, name, folder, kind, factory):
        assert factory.kind == f"{kind.names}FactoryNew"
        return self.content.add(f"{folder}/{name}", Thing(kind.names, nodes=[], outputs={}, values={}))

    def add_pipeline(self, stack, pipeline):
        stack.pipeline = pipeline

    def import_asset_tasks(self, _, tasks):
        for task in tasks:
            asked = task.properties
            assert asked["automated"], "a dialog would wait for ever"
            file = Path(asked["filename"])
            if file.suffix == ".obj":
                asset = self._read_obj(file, asked["options"].pipeline)
            else:
                asset = Thing("Texture2D", pixels=np.asarray(Image.open(file)))
            task.made = [self.content.add(f"{asked['destination_path']}/{asked['destination_name']}", asset)]

    def _read_obj(self, file, pipeline):
        text = file.read_text()
        assert text.count("\ng ") == 1 and "\nvn " in text

        def numbers(key):
            return np.array(" ".join(re.findall(rf"\n{key} (.*)", text)).replace("/", " ").split(), float)

        x, y, z = numbers("v").reshape(-1, 3).T
        vertices = np.column_stack(
            [100 * x, 100 * z, 100 * y] if "y-up importer" in self.faults else [x, -y, z]
        )
        corners = numbers("f").astype(np.int32).reshape(-1, 3, 3) - 1
        uvs = (numbers("vt").reshape(-1, 2) * (1, -1) + (0, 1))[corners[..., 1]]
        mesh = Thing("StaticMesh", vertices=vertices, faces=corners[..., 0], uvs=uvs.astype(np.float32))
        asked = self.get_editor_property(pipeline, "mesh_pipeline").properties.get("build_nanite", True)
        mesh.properties["nanite_settings"] = _struct(
            "MeshNaniteSettings", enabled=asked or "nanite" in self.faults
        )
        return mesh

    def get_objects(self, task):
        return task.made

    def get_num_lods(self, mesh):
        return 4 if "lods" in self.faults else 1

    def get_bounding_box(self, mesh):
        low, high = (
            dict(zip("xyz", v.tolist(), strict=True)) for v in (mesh.vertices.min(0), mesh.vertices.max(0))
        )
        return _struct("Box", min=_struct("Vector", **low), max=_struct("Vector", **high))

    # Materials.

    def create_material_expression(self, _, material, kind):
        assert "MaterialExpression" in stub.lineage(kind.names)
        material.nodes.append(Thing(kind.names, inputs={}))
        return material.nodes[-1]

    def connect_material_expressions(self, _, source, output, node, pin):
        node.inputs[pin] = source
        pins = _PINS.get(node.kind.removeprefix("MaterialExpression"), "").split(" ")
        return pin in pins and (not output or "TextureSample" in source.kind)

    def connect_material_property(self, _, source, output, target):
        (material,) = (a for a in self.content.loaded.values() if source in vars(a).get("nodes", ()))
        material.outputs[target.name] = source
        return True

    def recompile_material(self, _, material):
        material.compiled = True

    def set_material_instance_parent(self, _, instance, parent):
        instance.parent = parent

    def _set_parameter(self, _, instance, name, value):
        assert any(node.properties.get("parameter_name") == name for node in instance.parent.nodes) or (
            name == "Translucency"  # as in Unreal, a value that the parent has no use for is ignored
        ), name
        instance.values[name] = value
        return False

    set_material_instance_texture_parameter_value = _set_parameter
    set_material_instance_scalar_parameter_value = _set_parameter
    set_material_instance_vector_parameter_value = _set_parameter

    def update_material_instance(self, _, instance):
        assert instance.parent.compiled

    # Levels.

    def get_dirty_map_packages(self, _):
        return [Thing("Package")] if "unsaved level" in self.faults else []

    def new_level(self, _, path):
        self.world = self.content.add(path, Thing("World", actors=[], settings=Thing("WorldSettings")))
        return bool(self.world) and self.content.save(self.world)

    def load_level(self, _, path):
        self.world = self.content.load(path)
        return True

    def save_current_level(self, _):
        return self.content.save(self.world)

    def get_editor_world(self, _):
        return self.world

    def get_world_settings(self, world):
        return world.settings

    def get_all_level_actors(self, _):
        return list(self.world.actors)

    def destroy_actors(self, _, actors):
        self.world.actors = [actor for actor in self.world.actors if actor not in actors]
        return True

    def spawn_actor_from_class(self, _, kind, location, rotation):
        actor = Thing(kind.names, folder="None", name=f"{kind.names}_{len(self.world.actors)}")
        if (stem := kind.names.removesuffix("Actor")) in _COMPONENTS:
            actor.component = actor.properties["static_mesh_component"] = Thing(f"{stem}Component")
        self.set_actor_location_and_rotation(actor, location, rotation)
        self.world.actors.append(actor)
        return actor

    def set_actor_location_and_rotation(self, actor, location, rotation, sweep=False, teleport=False):
        actor.location, actor.rotation = _xyz(location), rotation.properties

    def set_actor_label(self, actor, label):
        actor.label = label

    def set_folder_path(self, actor, folder):
        actor.folder = folder

    def get_folder_path(self, actor):
        return actor.folder

    def get_component_by_class(self, actor, kind):
        return actor.component if kind.names in stub.lineage(actor.component.kind) else None

    def set_static_mesh(self, component, mesh):
        component.mesh = mesh
        return True

    def set_material(self, component, slot, material):
        assert slot == 0
        component.material = material

    def set_collision_profile_name(self, component, profile):
        component.collision = profile

    def set_light_color(self, light, colour):
        light.colour = colour.properties
