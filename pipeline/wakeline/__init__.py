"""Readable controllers for training simulators, learned from recorded tracks.

In a notebook, start with `wakeline.read`. `wakeline.api` has a function for each command. Each name is imported when it
is first used; the stub lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
