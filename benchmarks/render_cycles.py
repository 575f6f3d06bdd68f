"""The Cycles side of render.py, run by an interpreter that has `bpy`. Usage: render_cycles.py JOB RESULT"""

import pickle
import sys
import time
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix, Vector


def image(pixels):
    height, width = pixels.shape[:2]
    made = bpy.data.images.new("image", width, height, float_buffer=True, is_data=True)
    made.pixels.foreach_set(np.dstack([pixels, np.ones((height, width))]).astype(np.float32).ravel())
    made.pack()
    return made


def node(tree, kind, inputs=None, **properties):
    made = tree.nodes.new(f"ShaderNode{kind}")
    for name, value in properties.items():
        setattr(made, name, value)
    for name, value in (inputs or {}).items():
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, made.inputs[name])
        else:
            made.inputs[name].default_value = value
    return made


def vector_math(tree, operation, *values):
    return node(tree, "VectorMath", dict(enumerate(values)), operation=operation).outputs[0]


def material(spec):
    made = bpy.data.materials.new("material")
    tree = made.node_tree
    tree.nodes.clear()
    colour, normal = node(tree, "Attribute", attribute_name="colour").outputs["Color"], {}
    if spec["albedo"] is not None:
        colour = vector_math(
            tree, "MULTIPLY", colour, node(tree, "TexImage", image=image(spec["albedo"])).outputs[0]
        )
        # A normal map is the same bump as the relief, and faster in Cycles than its bump node.
        down, right = np.gradient(spec["relief"] * len(spec["relief"]))
        normals = np.dstack([-right, -down, np.ones_like(down)])
        encoded = node(
            tree, "TexImage", image=image(0.5 + 0.5 * normals / np.linalg.norm(normals, axis=2)[..., None])
        )
        normal = {"Normal": node(tree, "NormalMap", {"Color": encoded.outputs[0]}).outputs[0]}
    if spec["back_tint"] != (1, 1, 1):
        back = node(tree, "NewGeometry").outputs["Backfacing"]
        tint = vector_math(tree, "MULTIPLY_ADD", back, tuple(np.subtract(spec["back_tint"], 1)), (1, 1, 1))
        colour = vector_math(tree, "MULTIPLY", colour, tint)
    root = np.sqrt(spec["specular"])
    finish = {"Roughness": spec["roughness"], "Metallic": spec["metallic"], "IOR": (1 + root) / (1 - root)}
    shader = node(
        tree, "BsdfPrincipled", {"Base Color": colour, **finish, **normal}, distribution="GGX"
    ).outputs[0]
    if spec["translucency"]:
        through = node(tree, "BsdfTranslucent", {"Color": colour, **normal}).outputs[0]
        shader = node(tree, "MixShader", {0: spec["translucency"], 1: shader, 2: through}).outputs[0]
    node(tree, "OutputMaterial", {"Surface": shader})
    node(
        tree,
        "OutputAOV",
        {"Value": node(tree, "Attribute", attribute_name="organ").outputs["Fac"]},
        aov_name="organ",
    )
    return made


def mesh(spec, materials):
    made, corners = bpy.data.meshes.new("mesh"), spec["faces"].astype(np.int32).ravel()
    made.vertices.add(len(spec["vertices"]))
    made.loops.add(len(corners))
    made.polygons.add(len(corners) // 3)
    made.polygons.foreach_set("loop_start", np.arange(0, len(corners), 3, dtype=np.int32))
    made.attributes["position"].data.foreach_set("vector", spec["vertices"].ravel())
    made.attributes[".corner_vert"].data.foreach_set("value", corners)
    made.update(calc_edges=True)
    for name, kind, domain, field, values in [
        ("custom_normal", "FLOAT_VECTOR", "POINT", "vector", spec["normals"]),
        ("colour", "FLOAT_VECTOR", "POINT", "vector", spec["colours"]),
        ("UVMap", "FLOAT2", "CORNER", "vector", spec["uvs"][corners]),
        ("organ", "FLOAT", "FACE", "value", spec["face_organ"].astype(np.float32)),
        ("material_index", "INT", "FACE", "value", spec["face_material"].astype(np.int32)),
    ]:
        made.attributes.new(name, kind, domain).data.foreach_set(field, values.ravel())
    made.uv_layers[0].active_render = True
    for number in spec["materials"]:
        made.materials.append(materials[number])
    return made


def place(data, matrix):
    placed = bpy.data.objects.new("placed", data)
    placed.matrix_world = Matrix(np.asarray(matrix).tolist())
    bpy.context.scene.collection.objects.link(placed)
    return placed


def light(job):
    world = bpy.context.scene.world = bpy.data.worlds.new("sky")
    world.cycles.sampling_method = "NONE"
    tree = world.node_tree
    direction = node(tree, "TexCoord").outputs["Generated"]
    height = node(tree, "SeparateXYZ", {0: vector_math(tree, "ABSOLUTE", direction)}).outputs["Z"]
    flat = vector_math(
        tree, "DIVIDE", direction, vector_math(tree, "MULTIPLY_ADD", height, (2, 2, 2), (2, 2, 2))
    )
    sky = node(
        tree,
        "TexImage",
        {0: vector_math(tree, "ADD", flat, (0.5, 0.5, 0))},
        image=image(job["sky"]),
        extension="EXTEND",
    )
    tree.links.new(sky.outputs[0], tree.nodes["Background"].inputs[0])
    sun, strength = bpy.data.lights.new("sun", "SUN"), max(job["sun"]["irradiance"])
    sun.energy, sun.color, sun.angle = (
        strength,
        np.divide(job["sun"]["irradiance"], strength),
        2 * job["sun"]["spread"],
    )
    sun.cycles.use_multiple_importance_sampling = False
    place(sun, Vector(job["sun"]["direction"]).to_track_quat("Z", "Y").to_matrix().to_4x4())


def configure(bounces):
    scene, layer = bpy.context.scene, bpy.context.view_layer
    scene.render.engine, scene.render.use_persistent_data = "CYCLES", True
    scene.render.image_settings.file_format, scene.render.use_compositing = "OPEN_EXR", False
    cycles = scene.cycles
    cycles.use_light_tree = cycles.use_adaptive_sampling = False
    cycles.max_bounces = cycles.diffuse_bounces = cycles.glossy_bounces = cycles.transmission_bounces = (
        bounces
    )
    cycles.pixel_filter_type, cycles.denoiser, cycles.denoising_prefilter = "BOX", "OPENIMAGEDENOISE", "NONE"
    layer.use_pass_z = layer.use_pass_object_index = True
    aov = layer.aovs.add()
    aov.name, aov.type = "organ", "VALUE"
    scene.camera = place(bpy.data.cameras.new("camera"), np.eye(4))


def render(shot, scratch):
    """The picture and the seconds that it took; saving it is left out of the time."""
    scene = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y = shot["width"], shot["height"]
    scene.camera.matrix_world = Matrix((shot["camera_to_world"] @ np.diag([1, -1, -1, 1])).tolist())
    lens = scene.camera.data
    lens.lens, lens.clip_start, lens.clip_end = shot["focal"] * lens.sensor_width / shot["width"], 0.001, 1000
    scene.cycles.samples, scene.cycles.denoising_quality = shot["samples"], shot["denoiser"]
    scene.cycles.seed = shot["samples"]
    start = time.perf_counter()
    bpy.ops.render.render()
    seconds = time.perf_counter() - start
    bpy.data.images["Render Result"].save_render(str(scratch))
    saved = bpy.data.images.load(str(scratch))
    pixels = np.array(saved.pixels[:], np.float32).reshape(shot["height"], shot["width"], 4)[::-1, :, :3]
    bpy.data.images.remove(saved)
    return pixels, seconds


def main(job_path, result_path):
    job = pickle.loads(job_path.read_bytes())
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scratch = job_path.with_name("frame.exr")
    start = time.perf_counter()
    materials = [material(spec) for spec in job["materials"]]
    meshes = [mesh(spec, materials) for spec in job["meshes"]]
    for number, (assembly, matrix) in enumerate(job["placements"], 1):
        place(meshes[assembly], matrix).pass_index = number
    light(job)
    configure(job["bounces"])
    render({**job["shots"][0], "width": 16, "height": 12, "samples": 1}, scratch)  # builds the BVH
    setup = time.perf_counter() - start
    renders = [render(shot, scratch) for shot in job["shots"]]
    # As lists, since the two interpreters' versions of numpy cannot read each other's pickles.
    result_path.write_bytes(
        pickle.dumps((setup, [(pixels.tolist(), seconds) for pixels, seconds in renders]))
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
