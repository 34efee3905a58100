"""Recordings as the recogniser sees them, prepared only when they are asked for."""

from collections.abc import Iterator, Mapping
from weakref import WeakValueDictionary

from wakeline.recognition.scene import Scene
from wakeline.traces.recording import Recording

_PREPARED: WeakValueDictionary[Recording, Scene] = WeakValueDictionary()


def scene_of(recording: Recording) -> Scene:
    """Return the same object for as long as anyone holds it."""
    return _PREPARED.get(recording) or _PREPARED.setdefault(recording, Scene(recording))


class Scenes(Mapping[str, Scene]):
    def __init__(self, recordings: Mapping[str, Recording]) -> None:
        self.recordings = recordings

    def __getitem__(self, name: str) -> Scene:
        self._latest = scene_of(self.recordings[name])  # the next row of a table mostly names the same
        return self._latest

    def __iter__(self) -> Iterator[str]:
        return iter(self.recordings)

    def __len__(self) -> int:
        return len(self.recordings)
