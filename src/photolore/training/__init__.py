"""Training loops of the papers' models, behind `photolore train`."""
