"""One match: the adversary's side, the referee, the floors and the result."""
