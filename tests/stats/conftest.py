import pytest
from places import SHARED


@pytest.fixture
def shared():
    """The folder of real tables and R's answers."""
    if not (SHARED / "stats").is_dir():
        pytest.skip("the shared tables are absent")
    return SHARED / "stats"
