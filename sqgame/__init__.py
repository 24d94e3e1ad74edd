"""sqgame: reconstruct a hidden manifold from statistical queries that an adversary answers."""

from pkgutil import extend_path

import lazy_loader

from .importing import collector_paused

# Python started in a clone imports this folder, and the plug-ins are in the installed one.
__path__ = extend_path(__path__, __name__)

# The names in __init__.pyi load on first use, which keeps `sqgame --help` and workers quick.
_load, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = collector_paused()(_load)

# `from sqgame import *` must hide neither Python's `list` nor a user's own `learners`.
_BY_NAME_ONLY = {
    "__version__",
    "adversaries",
    "learners",
    "list",
    "oracles",
    "scenarios",
    "testing",
}
__all__ = [name for name in _names if name not in _BY_NAME_ONLY]
