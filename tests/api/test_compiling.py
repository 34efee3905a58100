from wakeline.api import compiling


def test_compiling_ahead_is_done_once_and_again_after_an_upgrade(wakeline, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert "Compiling" in wakeline("compile").stderr
    assert wakeline("compile").stderr == ""

    rehearsed = []
    monkeypatch.setattr(compiling, "code_digest", lambda: "a later version")
    monkeypatch.setattr(compiling, "on_processes", lambda *_: [])  # as on a machine with one core
    monkeypatch.setattr(compiling, "_rehearse", rehearsed.append)
    assert not wakeline("compile").failed
    assert rehearsed == [0, 1]
