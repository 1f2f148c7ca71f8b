"""Measurements behind the figures in docs/benchmarks.md. Run one as `python -m benchmarks.NAME`."""

import photolore  # noqa: F401  (turns OpenVINO's usage reports off before a benchmark imports it)
