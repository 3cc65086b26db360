from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def files():
    """Models as each released version wrote them. They are never made again."""
    return Path(__file__).parent / "files"
