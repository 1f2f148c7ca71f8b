"""Factor graphs whose weights are tied across rows: rules, inference and learning.

Describing a graph (`rules`, `graph`) needs only NumPy. `parser` imports lark, and `inference` and
`learning` import Numba, so import those where they are used.
"""
