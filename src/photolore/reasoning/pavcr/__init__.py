"""PAVCR, from "Attention Mechanism-Based Cognition-Level Scene Understanding"."""
