"""A parent material for each class of organ, for props and for the sky, and their instances."""

from typing import Any

import unreal

from .editor import Entry, configure, create_asset, library, must

_FOLIAGE = ("leaf", "flower", "sheet")  # light passes through these
_WHITE, _FLAT = "/Engine/EngineResources/WhiteSquareTexture", "/Engine/EngineMaterials/DefaultNormal"

Output = tuple[Any, str]  # a node and the name of one of its outputs


def make_materials(manifest: Entry, textures: dict[str, Any]) -> dict[str, Any]:
    editing, entries = unreal.MaterialEditingLibrary, manifest["materials"]
    parents = {
        name: _parent(manifest["shared"], name) for name in sorted({e["parent"] for e in entries.values()})
    }
    instances = {}
    for name, entry in entries.items():
        factory = unreal.MaterialInstanceConstantFactoryNew()
        instance = create_asset(manifest["assets"], f"MI_{name}", unreal.MaterialInstanceConstant, factory)
        editing.set_material_instance_parent(instance, parents[entry["parent"]])
        # These three return False even when they work.
        for parameter, file in entry["textures"].items():
            editing.set_material_instance_texture_parameter_value(instance, parameter, textures[file])
        for parameter, value in entry["scalars"].items():
            editing.set_material_instance_scalar_parameter_value(instance, parameter, value)
        for parameter, colour in entry["colours"].items():
            editing.set_material_instance_vector_parameter_value(
                instance, parameter, unreal.LinearColor(*colour, 1)
            )
        editing.update_material_instance(instance)
        instances[name] = instance
    return instances


def _parent(folder: str, name: str) -> Any:
    """A bundle's levels share these, so their shaders compile once."""
    if library().does_asset_exist(path := f"{folder}/M_{name}"):
        return must(library().load_asset(path), f"load {path}")
    material = create_asset(folder, f"M_{name}", unreal.Material, unreal.MaterialFactoryNew())
    # Labels are drawn on both sides of every face, so colour and depth must be too.
    configure(material, two_sided=True)
    if name == "sky":
        _wire_sky(_Graph(material))
    else:
        _wire_surface(_Graph(material), name in _FOLIAGE)
    unreal.MaterialEditingLibrary.recompile_material(material)
    must(library().save_loaded_asset(material, False), f"save {path}")
    return material


class _Graph:
    def __init__(self, material: Any) -> None:
        self.material = material

    def node(self, kind: Any, inputs: dict[str, Output] | None = None, **properties: Any) -> Output:
        editing = unreal.MaterialEditingLibrary
        node = must(editing.create_material_expression(self.material, kind.static_class()), "add a node")
        for name, (source, output) in (inputs or {}).items():
            must(
                editing.connect_material_expressions(source, output, node, name),
                f"connect the input '{name}'",
            )
        return configure(node, **properties), ""

    def scalar(self, name: str) -> Output:
        return self.node(unreal.MaterialExpressionScalarParameter, parameter_name=name)

    def texture(self, name: str, default: str, sampler: Any) -> Output:
        texture = must(unreal.load_asset(default), f"load {default}")
        kind = unreal.MaterialExpressionTextureSampleParameter2D
        return self.node(kind, parameter_name=name, texture=texture, sampler_type=sampler)[0], "RGB"

    def times(self, a: Output, b: Output) -> Output:
        return self.node(unreal.MaterialExpressionMultiply, {"A": a, "B": b})

    def output(self, source: Output, target: Any) -> None:
        must(unreal.MaterialEditingLibrary.connect_material_property(*source, target), f"connect {target}")


def _wire_sky(graph: _Graph) -> None:
    configure(graph.material, shading_model=unreal.MaterialShadingModel.MSM_UNLIT, is_sky=True)
    picture = graph.texture("Albedo", _WHITE, unreal.MaterialSamplerType.SAMPLERTYPE_COLOR)
    graph.output(graph.times(picture, graph.scalar("Radiance")), unreal.MaterialProperty.MP_EMISSIVE_COLOR)


def _wire_surface(graph: _Graph, foliage: bool) -> None:
    target, samplers = unreal.MaterialProperty, unreal.MaterialSamplerType
    albedo = graph.texture("Albedo", _WHITE, samplers.SAMPLERTYPE_COLOR)
    colour = graph.times(albedo, graph.times(_side_tint(graph), _variation(graph)))
    graph.output(graph.texture("Normal", _FLAT, samplers.SAMPLERTYPE_NORMAL), target.MP_NORMAL)
    graph.output(graph.scalar("Roughness"), target.MP_ROUGHNESS)
    graph.output(graph.scalar("Specular"), target.MP_SPECULAR)
    graph.output(graph.scalar("Metallic"), target.MP_METALLIC)
    if foliage:
        configure(graph.material, shading_model=unreal.MaterialShadingModel.MSM_TWO_SIDED_FOLIAGE)
        passed = graph.scalar("Translucency")
        graph.output(graph.times(colour, passed), target.MP_SUBSURFACE_COLOR)
        colour = graph.times(colour, graph.node(unreal.MaterialExpressionOneMinus, {"": passed}))
    graph.output(colour, target.MP_BASE_COLOR)


def _side_tint(graph: _Graph) -> Output:
    """1 on a face's front, and BackTint behind."""
    front = graph.node(
        unreal.MaterialExpressionSaturate, {"": graph.node(unreal.MaterialExpressionTwoSidedSign)}
    )
    tint = graph.node(unreal.MaterialExpressionVectorParameter, parameter_name="BackTint")
    return graph.node(unreal.MaterialExpressionLinearInterpolate, {"A": tint, "Alpha": front}, const_b=1.0)


def _variation(graph: _Graph) -> Output:
    """A brightness within Variation of 1, which the actor's place decides."""
    place = graph.node(unreal.MaterialExpressionObjectPositionWS)
    mix = graph.node(
        unreal.MaterialExpressionConstant3Vector, constant=unreal.LinearColor(0.131, 0.377, 0.219, 1)
    )
    phase = graph.node(unreal.MaterialExpressionDotProduct, {"A": place, "B": mix})
    swing = graph.times(graph.node(unreal.MaterialExpressionSine, {"": phase}), graph.scalar("Variation"))
    return graph.node(unreal.MaterialExpressionAdd, {"A": swing}, const_b=1.0)
