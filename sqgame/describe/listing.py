"""The `list` command: what is installed."""

import builtins
import inspect
from importlib.resources import files

from ..errors import BadInput
from ..loading.registry import GROUPS, Kind, load, registered


class Listing(dict[str, dict[str, str]]):
    """For "learners", "adversaries", "scenarios" and "tournaments", each name with a summary."""

    def as_dict(self) -> dict[str, dict[str, str]]:
        return dict(self)

    def __repr__(self) -> str:
        width = max(len(name) for names in self.values() for name in names)
        lines: builtins.list[str] = []
        for title, names in self.items():
            lines += ["", title.capitalize()]
            lines += [f"  {name:{width}}  {summary}" for name, summary in names.items()]
        return "\n".join(lines[1:])


def list() -> Listing:
    """The installed learners, adversaries and scenarios, third parties' included."""
    listing = Listing(
        (group.removeprefix("sqgame."), {name: _summary(kind, name) for name in registered(kind)})
        for kind, group in GROUPS.items()
    )
    shipped = (files("sqgame.scenarios") / "tournaments").iterdir()
    listing["tournaments"] = {
        file.name.removesuffix(".toml"): file.read_text("utf-8").partition("\n")[0].lstrip("# ")
        for file in sorted(shipped, key=lambda file: file.name)
    }
    return listing


def _summary(kind: Kind, name: str) -> str:
    try:
        return inspect.cleandoc(load(kind, name).__doc__ or "").partition("\n")[0]
    except BadInput as error:
        return str(error)
