"""Horner's rule on four channels at once.

Numba leaves four like sums as four instructions. Holding them in one LLVM vector makes them one,
which measures 1.6 to 2.3 times as fast as the same loops on tuples.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from ...geometry import Floats, Ints
from .triples import Three, inner

LANES = 4
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
# An intrinsic is called without its first argument, which type checkers cannot follow.
_instruction: Any = intrinsic


class _Lanes(types.Type):
    """Numba's name for the vector."""


_lanes = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """A pointer to the lanes at a flat index of a contiguous array: the first two arguments."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(cgutils.gep(builder, data, arguments[1]), _VECTOR.as_pointer())


@_instruction
def _zero(typing: Any) -> Any:
    return _lanes(), lambda *_: ir.Constant(_VECTOR, [0.0] * LANES)


@_instruction
def _load(typing: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _lanes(array, types.intp), build


@_instruction
def _store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(array, types.intp, _lanes), build


@_instruction
def _step(typing: Any, high: Any, t: Any, low: Any) -> Any:
    """high·t + low."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        spread = ir.Constant(_VECTOR, ir.Undefined)
        for lane in range(LANES):
            spread = builder.insert_element(spread, arguments[1], ir.IntType(32)(lane))
        product = builder.fmul(arguments[0], spread, flags=["contract"])
        return builder.fadd(product, arguments[2], flags=["contract"])

    return _lanes(_lanes, types.float64, _lanes), build


@inner
def evaluate(terms: Floats, lengths: Ints, patch: int, t: Three, jet: Floats) -> None:
    """Fill the (4, channels) `jet` with the value at t, then the derivative along each axis.

    `polynomials.pack` lays out `terms` and `lengths`. Both `terms` and `jet` are contiguous.
    """
    channels = jet.shape[1]
    term = patch * terms.shape[2] * channels
    for channel in range(0, channels, LANES):
        value = along0 = along1 = along2 = _zero()
        for k in range(lengths.shape[0]):
            plane = plane0 = plane1 = _zero()
            for j in range(lengths.shape[1]):
                if lengths[k, j] == 0:
                    continue
                line = line0 = _zero()
                end = term + LANES * lengths[k, j]
                while term < end:
                    line0 = _step(line0, t[0], line)
                    line = _step(line, t[0], _load(terms, term))
                    term += LANES
                plane1 = _step(plane1, t[1], plane)
                plane0 = _step(plane0, t[1], line0)
                plane = _step(plane, t[1], line)
            along2 = _step(along2, t[2], value)
            along1 = _step(along1, t[2], plane1)
            along0 = _step(along0, t[2], plane0)
            value = _step(value, t[2], plane)
        _store(jet, channel, value)
        _store(jet, channel + channels, along0)
        _store(jet, channel + 2 * channels, along1)
        _store(jet, channel + 3 * channels, along2)
