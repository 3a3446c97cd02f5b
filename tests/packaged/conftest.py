import pytest


@pytest.fixture(autouse=True)
def _the_system_s_own_encoding(monkeypatch):
    """run.py sets this for the tests on Windows, but a student has no such variable."""
    monkeypatch.delenv("PYTHONUTF8", raising=False)
