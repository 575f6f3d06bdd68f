"""Plants grown by L-systems."""

from tomatoforge.lsystem.exports.glb import write_glb
from tomatoforge.lsystem.exports.obj import write_obj
from tomatoforge.lsystem.growing import grow, write_plant
from tomatoforge.lsystem.mesh import Material, Mesh, Texture, join
from tomatoforge.lsystem.noise import make_texture, noise_texture, specks, tileable_noise
from tomatoforge.lsystem.plant import Detail, Organs, Plant
from tomatoforge.lsystem.source import STAGES, Source
from tomatoforge.lsystem.sources import PLANT_PRESETS, PlantSource, classes_of, days_of_stage, grow_plant
from tomatoforge.lsystem.tubes import tube_mesh

__all__ = [
    "PLANT_PRESETS",
    "STAGES",
    "Detail",
    "Material",
    "Mesh",
    "Organs",
    "Plant",
    "PlantSource",
    "Source",
    "Texture",
    "classes_of",
    "days_of_stage",
    "grow",
    "grow_plant",
    "join",
    "make_texture",
    "noise_texture",
    "specks",
    "tileable_noise",
    "tube_mesh",
    "write_glb",
    "write_obj",
    "write_plant",
]
