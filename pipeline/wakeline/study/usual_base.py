"""The knowledge base that `learn` consults, loaded only if a demonstration is short enough to need it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wakeline.learning.knowledge.store import Base


def open_usual_base(kinds: Sequence[int]) -> "Base":
    from wakeline.study.knowledge_base import open_base

    return open_base(None, kinds)
