"""The Unreal Engine 5 and Cosys-AirSim back end: export a bundle, build its levels, capture a dataset."""

from tomatoforge.generator.unreal.building import Built, build
from tomatoforge.generator.unreal.capturing import capture
from tomatoforge.generator.unreal.checking import Finding, check
from tomatoforge.generator.unreal.exporting import Exported, export

__all__ = ["Built", "Exported", "Finding", "build", "capture", "check", "export"]
