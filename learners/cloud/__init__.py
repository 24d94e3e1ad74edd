"""Learners for data sets, which need no model of the manifold. See docs/reconstruct.md."""

from .exact import Cloud
from .noisy import PrivateCloud

__all__ = ["Cloud", "PrivateCloud"]
