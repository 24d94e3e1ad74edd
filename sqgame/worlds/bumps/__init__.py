"""A world pushed through disjoint bumps: the hypotheses of the lower bounds.

The map is Φ(x) = x + Σ (1 − |x − p_i|²/δ²)₊³ · v_i. It stands in for the paper's Lemma H.1, whose
bump is smoother and far more curved.
"""
