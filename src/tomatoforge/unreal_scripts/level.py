"""A level's actors: plants, props, sky, lights, post-processing and the player start."""

from typing import Any

import unreal

from .editor import BuildError, Entry, configure, library, must

_OUTLINER_FOLDER = "Tomatoforge"
_GAME_MODE = "/Script/AirSim.AirSimGameMode"


def airsim_game_mode() -> Any:
    game_mode = unreal.load_class(None, _GAME_MODE)
    if game_mode is None:
        raise BuildError("the project lacks the Cosys-AirSim plugin; put it in Plugins and enable AirSim")
    return game_mode


def open_emptied(level: str) -> None:
    """Open or make the level, without the actors of an earlier build."""
    levels = unreal.get_editor_subsystem(unreal.LevelEditorSubsystem)
    if not library().does_asset_exist(level):
        must(levels.new_level(level), f"create {level}")
        return
    must(levels.load_level(level), f"open {level}")
    actors = unreal.get_editor_subsystem(unreal.EditorActorSubsystem)
    if ours := [a for a in actors.get_all_level_actors() if str(a.get_folder_path()) == _OUTLINER_FOLDER]:
        must(actors.destroy_actors(ours), "remove the old actors")
    save()


def save() -> None:
    must(unreal.get_editor_subsystem(unreal.LevelEditorSubsystem).save_current_level(), "save the level")


def populate(manifest: Entry, meshes: dict[str, Any], materials: dict[str, Any], game_mode: Any) -> None:
    def place(name: str, location: list[float], yaw: float) -> Any:
        actor = _spawn(unreal.StaticMeshActor, name, location, yaw=yaw)
        component = actor.get_editor_property("static_mesh_component")
        must(component.set_static_mesh(meshes[name]), f"place {name}")
        component.set_material(0, materials[manifest["meshes"][name]["material"]])
        # Or the floor could push the pawn, and with it the origin of every pose, off the player start.
        component.set_collision_profile_name("NoCollision")
        return component

    for entry in manifest["actors"]:
        # On the component: the plugin would read any tag of the actor's instead.
        configure(place(entry["mesh"], entry["location"], entry["yaw"]), component_tags=[entry["tag"]])
    dome = place(manifest["sky"], [0, 0, 0], 0)
    configure(dome, cast_shadow=False, affect_distance_field_lighting=False, visible_in_ray_tracing=False)
    configure(_light(_spawn(unreal.SkyLight, "sky light"), unreal.SkyLightComponent), real_time_capture=True)
    for entry in manifest["lights"]:
        _add_light(entry)
    _add_post_processing()
    # The plugin measures poses from the player start.
    configure(_spawn(unreal.PlayerStart, "start"), tags=[manifest["tag"]])
    world = unreal.get_editor_subsystem(unreal.UnrealEditorSubsystem).get_editor_world()
    configure(world.get_world_settings(), default_game_mode=game_mode, force_no_precomputed_lighting=True)


def _spawn(kind: Any, label: str, location: Any = (0, 0, 0), pitch: float = 0, yaw: float = 0) -> Any:
    actors = unreal.get_editor_subsystem(unreal.EditorActorSubsystem)
    place, turn = unreal.Vector(*location), unreal.Rotator(roll=0, pitch=pitch, yaw=yaw)
    actor = must(actors.spawn_actor_from_class(kind.static_class(), place, turn), f"spawn {label}")
    # Spawning may lift an actor off a surface, or add its class's own rotation.
    actor.set_actor_location_and_rotation(place, turn, False, True)
    actor.set_actor_label(label)
    actor.set_folder_path(_OUTLINER_FOLDER)
    return actor


def _light(actor: Any, kind: Any) -> Any:
    return configure(
        actor.get_component_by_class(kind.static_class()), mobility=unreal.ComponentMobility.MOVABLE
    )


def _add_light(entry: Entry) -> None:
    sun = entry["kind"] == "sun"
    kind = unreal.DirectionalLight if sun else unreal.PointLight
    actor = configure(
        _spawn(kind, entry["kind"], entry["location"], entry["pitch"], entry["yaw"]), tags=entry["tags"]
    )
    if sun:
        light = configure(_light(actor, unreal.DirectionalLightComponent), light_source_angle=entry["angle"])
    else:
        light = _light(actor, unreal.PointLightComponent)
        configure(light, intensity_units=unreal.LightUnits.CANDELAS, attenuation_radius=entry["reach"])
    configure(light, intensity=entry["intensity"])
    light.set_light_color(unreal.LinearColor(*entry["colour"], 1))


def _add_post_processing() -> None:
    """Lumen, and no look of Unreal's own: the camera's effects are added after capture."""
    values = {
        "dynamic_global_illumination_method": unreal.DynamicGlobalIlluminationMethod.LUMEN,
        "reflection_method": unreal.ReflectionMethod.LUMEN,
        "tone_curve_amount": 0.0,
        "expand_gamut": 0.0,
        "blue_correction": 0.0,
        "bloom_intensity": 0.0,
        "vignette_intensity": 0.0,
        "motion_blur_amount": 0.0,
        "local_exposure_highlight_contrast_scale": 1.0,
        "local_exposure_shadow_contrast_scale": 1.0,
    }
    settings = configure(
        unreal.PostProcessSettings(), **values, **{f"override_{name}": True for name in values}
    )
    configure(_spawn(unreal.PostProcessVolume, "post-processing"), unbound=True, settings=settings)
