"""The largest τ at which each learner still wins, as ε shrinks."""
