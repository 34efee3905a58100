import os
import tempfile

import pytest

from wakeline.caches import cache_folder


@pytest.fixture
def spare(tmp_path, monkeypatch):
    """The folder that stands in when the user's cache cannot be made."""
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / f"wakeline-{os.getuid()}"


def test_without_a_cache_folder_a_private_temporary_one_is_used(spare):
    assert cache_folder() == spare
    assert spare.stat().st_mode & 0o777 == 0o700


def test_a_temporary_folder_that_others_can_write_in_is_not_trusted(spare):
    spare.mkdir()
    spare.chmod(0o777)
    assert cache_folder() != spare
