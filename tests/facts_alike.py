"""Compares the stored facts of two libraries."""

import numpy as np

from photolore.whereabouts import PlaceBelief, YearBelief


def stored_facts(library):
    return library._store.all(
        "SELECT name, vector, jpeg, place_source, date_source, date, place, years, labels "
        "FROM photos JOIN editions ON current JOIN facts ON facts.photo = photos.id "
        "JOIN vectors USING (photo) JOIN thumbnails USING (photo) ORDER BY folder, name"
    )


def assert_same_facts(one, other):
    """Vectors are equal. Probabilities may differ in their last stored bit, with the batch."""
    ours, theirs = stored_facts(one), stored_facts(other)
    assert ours and [row[:6] for row in ours] == [row[:6] for row in theirs]
    for a, b in zip(ours, theirs, strict=True):
        here, there = PlaceBelief.from_bytes(a[6]), PlaceBelief.from_bytes(b[6])
        assert (here.lat, here.lon) == (there.lat, there.lon), a[0]
        np.testing.assert_allclose(here.radius_km, there.radius_km, rtol=0.02)
        curves = [YearBelief.from_bytes(row[7]).curve for row in (a, b)]
        np.testing.assert_allclose(*curves, rtol=0.06, atol=1e-5)
        labels = [np.frombuffer(row[8], np.uint8).astype(int) for row in (a, b)]
        np.testing.assert_allclose(*labels, atol=1)
