"""Win rates with Wilson intervals, and the ranking that follows from them."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist, geometric_mean

from .rows import Row, by, decided, won

CONFIDENCE = 0.95
_Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


def wilson(wins: float, trials: float) -> tuple[float, float]:
    """Wilson's score interval for a binomial proportion, from at least one trial."""
    centre = (wins + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * math.sqrt(wins * (trials - wins) / trials + _Z**2 / 4) / (trials + _Z**2)
    return (centre - half if wins else 0.0, centre + half if wins < trials else 1.0)


@dataclass(frozen=True)
class Tally:
    """Outcomes counted. Voids are in no rate, and with nothing decided the rate is None.

    `seeds` is the number of independent trials that the decided matches are worth: the number of
    their seeds, or less if some seeds weigh more than others (Kish's effective sample size).
    """

    wins: int
    losses: int
    voids: int
    seeds: float

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Tally":
        counts = Counter(row["outcome"] for row in rows)
        sizes = Counter(row["seed"] for row in decided(rows)).values()
        seeds = sum(sizes) ** 2 / sum(size**2 for size in sizes) if sizes else 0
        return cls(counts["win"], counts["loss"], counts["void"], seeds)

    @property
    def decided(self) -> int:
        return self.wins + self.losses

    @property
    def rate(self) -> float | None:
        return self.wins / self.decided if self.decided else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """It holds even if all the matches at a seed are won or lost together, as they may be."""
        return None if self.rate is None else wilson(self.rate * self.seeds, self.seeds)


@dataclass(frozen=True)
class Standing:
    """One learner's record. `worst` is its lowest rate over adversaries, met against `hardest`."""

    learner: str
    tally: Tally
    worst: float | None
    hardest: tuple[str, ...]
    queries: float | None


def typical_queries(rows: Iterable[Row]) -> float | None:
    """The geometric mean over wins, so that no costly scenario outweighs the others."""
    spent = [max(row["queries"], 1) for row in won(rows)]
    return geometric_mean(spent) if spent else None


def ranking(rows: Sequence[Row]) -> list[Standing]:
    """Learners by win rate, then by worst case, then by fewest queries."""
    records = [_standing(learner, own) for learner, own in by(rows, "learner").items()]
    return sorted(
        records,
        key=lambda s: (not s.tally.decided, -(s.tally.rate or 0), -(s.worst or 0), s.queries or 0),
    )


def _standing(learner: str, rows: Sequence[Row]) -> Standing:
    rates = {name: len(won(met)) / len(met) for name, met in by(decided(rows), "adversary").items()}
    worst = min(rates.values(), default=None)
    hardest = tuple(name for name, rate in rates.items() if rate == worst)
    # Where all adversaries are equally hard, none stands out.
    hardest = hardest if len(hardest) < len(rates) else ()
    return Standing(learner, Tally.of(rows), worst, hardest, typical_queries(rows))


def share_won_within(rows: Sequence[Row]) -> list[tuple[int, float]]:
    """For each count q at which a match was won, the share of decided ones won with at most q."""
    total = len(decided(rows))
    spent = sorted(row["queries"] for row in won(rows))
    return list({queries: (i + 1) / total for i, queries in enumerate(spent)}.items())
