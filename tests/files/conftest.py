import pytest

from genreg_core.data.formats import delimited


@pytest.fixture(params=["small", "large"])
def either_size(request, monkeypatch):
    """Large files take a quicker path, which must give the same tables."""
    if request.param == "large":
        monkeypatch.setattr(delimited, "LARGE_BYTES", 0)
