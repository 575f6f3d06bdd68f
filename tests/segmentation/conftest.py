from tests.segmentation.fixtures import kit  # noqa: F401
