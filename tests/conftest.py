import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "kgml", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("kgml")

# A worker holds every library and test, so each search for cycles is slow.
gc.set_threshold(50_000, 20, 20)


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets that KGML_DATA names. Tests that need it skip without it."""
    folder = os.environ.get("KGML_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("KGML_DATA does not name the folder of public data sets")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def offline(tmp_path_factory):
    """No test reaches a public endpoint or the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KGML_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("KGML_DBPEDIA_URL", "http://127.0.0.1:9/sparql")
        patch.setenv("KGML_WIKIDATA_URL", "http://127.0.0.1:9/sparql")
        patch.setenv("KGML_OFFLINE", "1")
        yield


@pytest.fixture(scope="session", autouse=True)
def brief_java():
    """Java runs for seconds here, too briefly for its best compiler to pay."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        yield
