"""Whole experiments: planning, monitoring, simulating and reporting on them."""
