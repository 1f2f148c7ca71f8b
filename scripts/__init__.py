"""Scripts that rebuild the shipped assets. Run one as `python -m scripts.NAME`."""
