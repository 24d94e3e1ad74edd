"""The built-in learners, and the subroutines from which a user can assemble another."""

from .means import vector_mean
from .naive import Naive
from .projection import project
from .propagation import Propagation
from .rescaled import Rescaled
from .seeding import find_seed
from .sphere_fit import SphereFit
from .tangents import tangent
from .triangulation import triangulate
from .walking import Net, walk

__all__ = [
    "Naive",
    "Net",
    "Propagation",
    "Rescaled",
    "SphereFit",
    "find_seed",
    "project",
    "tangent",
    "triangulate",
    "vector_mean",
    "walk",
]
