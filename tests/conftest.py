import os

import pytest
from hypothesis import HealthCheck, settings
from support import toy_build

# Seeded, so that a run never differs from the last. HYPOTHESIS_EXAMPLES=5000 makes a long one.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("HYPOTHESIS_EXAMPLES", "150")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """So that the tables of the tests' builds do not pile up in the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """A build folder for the triple `toy`, which no test may change."""
    return toy_build(tmp_path_factory.mktemp("toy"))
