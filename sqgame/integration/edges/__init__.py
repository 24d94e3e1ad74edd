"""Cutting M along the edge of a region, so that no quadrature rule meets that edge."""
