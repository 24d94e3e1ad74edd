"""Fixing an agent as it is when a tournament starts, with the user's modules that it needs.

Pickle sends a class from a script's sibling by name. That module's text goes along, so that a
cluster needs no shared disk and an edit in the middle of a run changes nothing.
"""

import pickle
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .agents import Agent
from .pickling import Parcel, dumps, loose_modules
from .sources import SourceFile


def frozen(agent: Agent) -> tuple[Agent, str]:
    """The agent as it is now, and its hash. Raises BadInput if it cannot be sent to a worker."""
    sealed = agent.origin.sealed()
    sources = [_source(*module) for module in sorted(loose_modules(agent.origin.contents).items())]
    if sources:
        sealed = Parcel(packed=dumps(_WithSources(sources, pickle.dumps(sealed))))
    digest = agent.fingerprint() + "".join(source.digest() for source in sources)
    return replace(agent, origin=sealed), digest


def _source(name: str, file: str) -> SourceFile:
    (_, path, text), *siblings = SourceFile.read(Path(file)).modules
    return SourceFile(((name, path, text), *siblings))


@dataclass
class _WithSources:
    sources: list[SourceFile]
    parcel: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return _thawed, (self.sources, self.parcel)


def _thawed(sources: list[SourceFile], parcel: bytes) -> Any:
    # Run as one, the modules share their siblings as they did in the user's process.
    together = SourceFile(tuple(module for source in sources for module in source.modules))
    together.member("__name__")
    return pickle.loads(parcel).contents
