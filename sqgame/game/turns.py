"""Whose code is running, kept in one byte that a supervising process can share."""

from enum import IntEnum
from mmap import mmap
from typing import TypeAlias

TurnCell: TypeAlias = bytearray | mmap


class Turn(IntEnum):
    """Integrating a query runs the learner's function, so it counts as the learner's turn."""

    REFEREE = 0
    LEARNER = 1
    ADVERSARY = 2
