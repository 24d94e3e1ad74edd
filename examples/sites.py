"""Three sites each hold a part of a torus. They share sums over their points, and nothing else.

Run it with `python examples/sites.py`. Exact sums are no protection: see docs/privacy.md.
"""

import numpy as np

import sqgame
from sqgame.oracles import Sample


class Sites:
    """An oracle that adds up the answers of several others, each weighted by its size."""

    def __init__(self, sites):
        self.sites = sites
        self.n = sites[0].n
        self.size = sum(site.size for site in sites)
        self.radius = max(site.radius for site in sites)

    def __call__(self, queries):
        # Across a network, send the queries to each site with cloudpickle.
        by_site = [site(queries) for site in self.sites]
        shares = [site.size / self.size for site in self.sites]
        return [
            np.average(answers, axis=0, weights=shares) for answers in zip(*by_site, strict=True)
        ]


def third_of_torus(which, count):
    rng = np.random.default_rng(which)
    around, across = 2 * np.pi * (which + rng.random(count)) / 3, 2 * np.pi * rng.random(count)
    ring = 2 + np.cos(across)
    return np.column_stack([ring * np.cos(around), ring * np.sin(around), np.sin(across)])


if __name__ == "__main__":
    sites = [Sample(third_of_torus(which, count)) for which, count in enumerate((800, 1200, 2000))]
    print(sqgame.reconstruct(Sites(sites), d=2))
