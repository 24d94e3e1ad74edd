"""The fast Walsh–Hadamard transform that Kashin frames and Pauli measurements share."""

from sqgame.compiling import compiled
from sqgame.geometry import Floats


@compiled
def butterflies(values: Floats, spare: Floats, stages: int) -> tuple[Floats, Floats]:
    """Replace neighbours by their sum (first half) and difference (second half), `stages` times.

    Each stage is √2 times an orthogonal map, at any even length. At length 2^ℓ, ℓ stages are the
    Walsh–Hadamard transform. Both arrays are overwritten, and returned as (result, spare).
    """
    half = len(values) // 2
    for _ in range(stages):
        sums, differences = spare[:half], spare[half:]
        for i in range(half):
            left, right = values[2 * i], values[2 * i + 1]
            sums[i] = left + right
            differences[i] = left - right
        values, spare = spare, values
    return values, spare


@compiled
def butterflies_transposed(values: Floats, spare: Floats, stages: int) -> tuple[Floats, Floats]:
    """The transpose of `butterflies`."""
    half = len(values) // 2
    for _ in range(stages):
        sums, differences = values[:half], values[half:]
        for i in range(half):
            left, right = sums[i], differences[i]
            spare[2 * i] = left + right
            spare[2 * i + 1] = left - right
        values, spare = spare, values
    return values, spare
