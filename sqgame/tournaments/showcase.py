"""Which matches get a picture in the report. The choice does not depend on the order of play."""

from collections.abc import Mapping
from typing import TypeAlias

from .rows import Row

# A picture is up to 350 kB, so these keep the report to a few MB.
OPENERS = 18
LOSSES = 6

Pairing: TypeAlias = tuple[str, str]
"""The labels of a scenario and a learner."""


class Showcase:
    """Chooses a pairing's opening match, and the first measured loss of the first few pairings.

    Matches are known by their position in the schedule.
    """

    def __init__(self) -> None:
        self._openers: dict[Pairing, int] = {}
        self._losses: dict[Pairing, int] = {}

    def scheduled(self, position: int, pairing: Pairing) -> None:
        """Note a match. Call this in schedule order."""
        if len(self._openers) < OPENERS:
            self._openers.setdefault(pairing, position)

    def played(self, position: int, pairing: Pairing, row: Row) -> None:
        """Note how a match went."""
        if is_measured_loss(row) and self.wants_loss(position, pairing):
            self._losses[pairing] = position
            if len(self._losses) > LOSSES:
                del self._losses[max(self._losses, key=self._losses.__getitem__)]

    def opens(self, position: int, pairing: Pairing) -> bool:
        """Whether this match is shown however it goes."""
        return self._openers.get(pairing) == position

    def wants_loss(self, position: int, pairing: Pairing) -> bool:
        """Whether this match, if it is lost, may be shown."""
        if pairing in self._losses:
            return position <= self._losses[pairing]
        return len(self._losses) < LOSSES or position < max(self._losses.values())

    def chosen(self) -> list[int]:
        return sorted({*self._openers.values(), *self._losses.values()})


def shown(pictured: Mapping[int, Row]) -> list[int]:
    """The positions to show, of the rows that have a picture."""
    showcase = Showcase()
    for position, row in pictured.items():
        pairing = row["scenario"], row["learner"]
        showcase.scheduled(position, pairing)
        showcase.played(position, pairing, row)
    return showcase.chosen()


def is_measured_loss(row: Row) -> bool:
    return row["reason"] == "too-far"
