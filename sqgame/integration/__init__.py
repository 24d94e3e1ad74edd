"""Means of queries under a world's continuous distribution, to within a tenth of tau."""

from .integrand import Integrand, WorkLimit
from .rounds import means

__all__ = ["Integrand", "WorkLimit", "means"]
