"""Measurements behind the figures in docs/benchmarks.md. Run one as `python -m benchmarks.NAME`."""
