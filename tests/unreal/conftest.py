import pytest

from tests.unreal.boxes import export_boxes
from tests.unreal.install import SEED, TINY, build_here, make_engine, make_project
from tomatoforge.generator import unreal


@pytest.fixture(scope="session")
def editor(tmp_path_factory):
    return make_engine(tmp_path_factory.mktemp("engine"))


@pytest.fixture(scope="session")
def bundle(tmp_path_factory):
    return unreal.export(out=tmp_path_factory.mktemp("a bundle"), seed=SEED, overrides=TINY).folder


@pytest.fixture(scope="session")
def project(tmp_path_factory, bundle, editor):
    project = make_project(tmp_path_factory.mktemp("project"))
    unreal.build(bundle, project=project, editor=editor)
    return project


@pytest.fixture(scope="session")
def boxes(tmp_path_factory):
    """A bundle and its built project, of the few boxes that `check` uses: quick to build and to serve."""
    bundle, project = (
        export_boxes(tmp_path_factory.mktemp("boxes")),
        make_project(tmp_path_factory.mktemp("p")),
    )
    build_here(bundle, project)
    return bundle, project
