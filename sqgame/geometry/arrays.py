"""Names for the array types, and the layout for kernels. Shapes are given in docstrings."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]


def packed(array: Floats) -> Floats:
    """The array as a kernel takes it. Any other layout would be compiled for anew."""
    plain = array.flags.carray and array.dtype == float
    return array if plain else np.array(array, float, order="C")
