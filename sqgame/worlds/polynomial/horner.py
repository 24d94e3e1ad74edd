"""Horner's rule on four channels at once."""

from ...geometry import Floats, Ints
from ..lanes import LANES, fused, load, store, zeros
from ..triples import Three, inner


@inner
def evaluate(terms: Floats, lengths: Ints, patch: int, t: Three, jet: Floats) -> None:
    """Fill the (4, channels) `jet` with the value at t, then the derivative along each axis.

    `polynomials.pack` lays out `terms` and `lengths`. Both `terms` and `jet` are contiguous.
    """
    channels = jet.shape[1]
    term = patch * terms.shape[2] * channels
    for channel in range(0, channels, LANES):
        value = along0 = along1 = along2 = zeros()
        for k in range(lengths.shape[0]):
            plane = plane0 = plane1 = zeros()
            for j in range(lengths.shape[1]):
                if lengths[k, j] == 0:
                    continue
                line = line0 = zeros()
                end = term + LANES * lengths[k, j]
                while term < end:
                    line0 = fused(line0, t[0], line)
                    line = fused(line, t[0], load(terms, term))
                    term += LANES
                plane1 = fused(plane1, t[1], plane)
                plane0 = fused(plane0, t[1], line0)
                plane = fused(plane, t[1], line)
            along2 = fused(along2, t[2], value)
            along1 = fused(along1, t[2], plane1)
            along0 = fused(along0, t[2], plane0)
            value = fused(value, t[2], plane)
        store(jet, channel, value)
        store(jet, channel + channels, along0)
        store(jet, channel + 2 * channels, along1)
        store(jet, channel + 3 * channels, along2)
