import os

import pytest


def need(found, reason):
    """Skip where an outside program is missing, unless KGML_REQUIRE_ALL forbids that, as in CI."""
    if not found:
        (pytest.fail if os.environ.get("KGML_REQUIRE_ALL") else pytest.skip)(reason)
