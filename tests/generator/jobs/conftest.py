import pytest

from tests.datasets.frames import contents
from tests.generator.jobs.source import job
from tomatoforge.generator.jobs import run_job


@pytest.fixture(scope="session")
def unbroken(tmp_path_factory):
    """Every file of the default test job, run in one go by one process."""
    return contents(run_job(job(), tmp_path_factory.mktemp("unbroken")).folder)
