"""The arguments of a call: copies, layouts, derived shapes, edge values, and what eager leaves undefined."""
