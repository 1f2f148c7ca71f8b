"""Scoring of the papers' models, behind `photolore eval`."""
