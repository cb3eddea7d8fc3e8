import pytest


@pytest.fixture(autouse=True)
def no_real_clients(monkeypatch, tmp_path_factory):
    """With these gone, every client's file is under the test's own HOME."""
    for name in ("APPDATA", "LOCALAPPDATA", "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    # Wherever the tests' own environment is kept, it does not count as a cache.
    monkeypatch.setattr("shopwright.cli.clients._INSTALLED_IN", tmp_path_factory.getbasetemp())
