"""The paper's routines: means, projections, tangents and a first point, all from queries."""
