"""Whose code is running, kept in one byte that a supervising process can share."""

from enum import IntEnum
from mmap import mmap
from typing import TypeAlias

TurnCell: TypeAlias = bytearray | mmap


class Turn(IntEnum):
    """`MEANS` is the referee integrating a round, which runs the learner's functions."""

    REFEREE = 0
    LEARNER = 1
    ADVERSARY = 2
    MEANS = 3

    @property
    def charged(self) -> "Turn":
        """Who answers for this turn. The learner decides how costly its queries are."""
        return Turn.LEARNER if self == Turn.MEANS else self
