"""Cosys-AirSim's `settings.json`."""

from typing import Any

from tomatoforge.generator.unreal.manifest import LAYER

LOOPBACK, DEFAULT_PORT = "127.0.0.1", 41451
MAIN_CAMERA, SCENE, DEPTH_PLANAR, ANNOTATION = -1, 0, 1, 11  # image types

_LUMEN_QUALITY = {"draft": 1.0, "standard": 2.0, "high": 4.0}
# The darkroom exposes each frame again. Unreal's exposure only has to fit the light into 8 bits, at once.
_PLAIN_CAMERA = {
    "AutoExposureMethod": 0,
    "AutoExposureCompensation": 0.0,
    "AutoExposureApplyPhysicalCameraExposure": False,
    "AutoExposureSpeedUp": 100.0,
    "AutoExposureSpeedDown": 100.0,
    "MotionBlurAmount": 0.0,
    "BloomIntensity": 0.0,
    "ChromaticAberrationIntensity": 0.0,
    "LensFlareIntensity": 0.0,
}


def airsim_settings(size: tuple[int, int], quality: str) -> dict[str, Any]:
    """The field of view is set for each shot."""
    frame = {"Width": size[0], "Height": size[1], "FOV_Degrees": 60.0}
    colour = {
        "TargetGamma": 2.2,
        "ForceUpdate": True,
        "LumenGIEnable": True,
        "LumenReflectionEnable": True,
        "LumenFinalQuality": _LUMEN_QUALITY[quality],
        "LumenSceneDetail": _LUMEN_QUALITY[quality],
        "LumenSceneLightningDetail": min(_LUMEN_QUALITY[quality], 2.0),
    }
    return {
        "SettingsVersion": 2.0,
        "SimMode": "ComputerVision",
        "ViewMode": "NoDisplay",
        "LocalHostIp": LOOPBACK,  # without it, the plugin listens on every address
        "ApiServerPort": DEFAULT_PORT,
        "InitialInstanceSegmentation": False,
        "Annotation": [{"Name": LAYER, "Type": 0, "Default": True, "SetDirect": False}],
        "CameraDefaults": {
            "CaptureSettings": [
                # The plugin copies the main camera's post-processing over that of every capture.
                {"ImageType": MAIN_CAMERA, **frame, **_PLAIN_CAMERA},
                {"ImageType": SCENE, **frame, **_PLAIN_CAMERA, **colour},
                {"ImageType": DEPTH_PLANAR, **frame},
                {"ImageType": ANNOTATION, **frame},
            ]
        },
    }
