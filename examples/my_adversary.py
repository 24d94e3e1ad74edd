"""An adversary that soft-thresholds: every answer moves toward zero as far as it may.

sqgame play trefoil --adversary examples/my_adversary.py:Shrink
"""

import numpy as np

import sqgame


class Shrink(sqgame.Adversary):
    def answer(self, ask):
        return np.clip(0, ask.low, ask.high)
