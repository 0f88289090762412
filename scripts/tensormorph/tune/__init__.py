"""Measures what rewrites gain on a machine, and trains an advisor profile on the timings."""
