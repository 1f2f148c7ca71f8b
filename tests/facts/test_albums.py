from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import PurePath

import numpy as np
import pytest

from benchmarks.harness import photo_vectors
from benchmarks.whereabouts_data import candidates_of, members_of, placed
from photolore.encoder import unit
from photolore.facts.albums import Member, conclude, links
from photolore.facts.hints import hints
from photolore.metrics.whereabouts import place_scores
from photolore.whereabouts import Whereabouts
from photolore.world import Period, gazetteer

NOON = datetime(2019, 6, 1, 12)


@pytest.fixture(scope="module")
def model(encoder):
    return Whereabouts.default(encoder)


@pytest.fixture(scope="module")
def flickr(data, encoder):
    return placed(encoder)


@pytest.fixture(scope="module")
def own(model, flickr):
    return model.evidence(flickr.vectors)


@pytest.fixture(scope="module")
def heap(flickr, own):
    """Undated photos in one folder, each by another photographer, the hardest to place first."""
    members = members_of(flickr, own, by_photographer=False, timed=False)
    rows = np.unique(flickr.photographers, return_index=True)[1]
    return sorted((members[row] for row in rows), key=lambda member: -member.own.place.radius_km)


@pytest.fixture(scope="module")
def box(model, data, encoder):
    vectors = photo_vectors("dates/new_york", encoder)[:20]
    return [
        Member(row, "box", f"scan{row}.tif", None, None, vectors[row], own)
        for row, own in enumerate(model.evidence(vectors))
    ]


def everyone(members):
    return {row: range(len(members)) for row in range(len(members))}


def judge(model, members):
    return conclude(model, members, everyone(members))


def walk(heap, minutes, **known):
    """A photo, and one that the same camera took some minutes later."""
    return [
        replace(heap[0], taken=NOON, device="camera"),
        replace(heap[1], taken=NOON + timedelta(minutes=minutes), device="camera", **known),
    ]


def test_photographers_albums_beat_photos_alone(model, flickr, own):
    members = members_of(flickr, own, by_photographer=True, timed=True)
    found = conclude(model, members, candidates_of(members))
    guesses = np.array([(x.place.lat, x.place.lon, x.place.radius_km) for x in found]).T
    *within, coverage = place_scores(*guesses, flickr.lat, flickr.lon).values()
    assert (np.mean(within, axis=1) > [12, 32, 45, 67, 84]).all()
    assert 75 <= coverage.mean() <= 88


def test_unrelated_photos_in_one_folder_stay_as_they_are_even_if_one_is_labelled(model, heap):
    labelled = replace(heap[0], place=gazetteer().find("Lisbon"), period=Period.years(1962))
    for member, found in zip(heap[1:], judge(model, [labelled, *heap[1:]])[1:], strict=True):
        assert (found.place, found.year) == (member.own.place, member.own.year)
        assert (found.place_source, found.year_source, found.evidence) == ("model", "model", ())


def test_a_geotag_informs_a_photo_from_minutes_later_but_not_a_year_later(model, heap):
    tag = gazetteer().describe(46.05, 14.51)
    soon, tagged = judge(model, walk(heap, 5, place=tag))
    assert soon.place.likely()[0].name == "Ljubljana"
    assert (soon.place_source, soon.evidence[0].photos) == ("album", (heap[1].id,))
    assert (tagged.place.lat, tagged.place.radius_km) == (46.05, 0)
    assert judge(model, walk(heap, 500_000, place=tag))[0].place.p_near(46.05, 14.51, 25) < 0.1


def test_a_photo_taken_out_of_its_album_neither_hears_nor_tells(model, heap):
    first, second = walk(heap, 5, place=gazetteer().describe(46.05, 14.51))
    for members in ([replace(first, alone=True), second], [first, replace(second, alone=True)]):
        assert judge(model, members)[0].place == first.own.place
        assert len(links(model, members, everyone(members)).target) == 0


def test_one_label_in_a_box_of_like_scans_informs_the_others(model, box):
    labelled = replace(box[0], place=gazetteer().find("Chicago"), period=Period.years(1938))
    before, after = judge(model, box)[1:], judge(model, [labelled, *box[1:]])[1:]

    def mean(found, question):
        return np.mean([question(x) for x in found])

    for question in (
        lambda x: x.year.p_between(1937, 1939),
        lambda x: x.place.p_inside(labelled.place),
    ):
        assert mean(after, question) > 2.5 * mean(before, question)
    assert mean(after, lambda x: any(line.photos == (0,) for line in x.evidence)) > 0.8


@pytest.mark.parametrize(("days", "device"), [(60, "another camera"), (13 * 365, None)])
def test_a_strangers_photo_from_another_time_says_nothing(model, heap, days, device):
    tag = gazetteer().describe(46.05, 14.51)
    first, second = walk(heap, days * 24 * 60, place=tag)
    like = unit(first.vector + 2.5 * second.vector)
    found = judge(model, [first, replace(second, device=device, vector=like)])[0]
    assert (found.place_source, found.evidence) == ("model", ())


def test_a_label_reaches_a_second_scan_of_the_same_print(model, box):
    labelled = replace(box[0], id=99, name="other.tif", place=gazetteer().find("Lisbon"))
    found = judge(model, [box[0], labelled])[0]
    assert (found.place_source, found.place.country) == ("album", "PT")


def test_near_copies_count_once(model, heap):
    first, second = walk(heap, 5)
    once = judge(model, [first, second])[0].place
    often = judge(model, [first, *[second] * 10])[0].place
    assert often.points["p"] == pytest.approx(once.points["p"], abs=0.002)
    assert judge(model, [first] * 5)[0].place == first.own.place


def test_order_and_batch_do_not_matter(model, flickr, own):
    members = members_of(flickr, own, by_photographer=True, timed=True)[:300]
    whole = conclude(model, members, candidates_of(members))
    backwards = members[::-1]
    for row in (3, 150, 299):
        [one] = conclude(model, backwards, {299 - row: candidates_of(backwards)[299 - row]})
        assert (one.place.lat, one.year.year) == (whole[row].place.lat, whole[row].year.year)
        assert one.place.radius_km == pytest.approx(whole[row].place.radius_km, rel=0.02)


def test_a_folders_name_is_soft_evidence(model, box, heap, own, flickr):
    named = hints(PurePath("1936 Lisbon/a.jpg"))
    [found] = judge(model, [replace(box[0], hints=named)])
    assert (found.year.year, found.year_source) == (1936, "album")
    assert 'its folder says "1936 Lisbon"' in [line.text for line in found.evidence]
    assert judge(model, [replace(heap[0], hints=named)])[0].place.country == "PT"
    clear = min(members_of(flickr, own, False, False), key=lambda x: x.own.place.radius_km)
    assert judge(model, [replace(clear, hints=named)])[0].place.country == clear.own.place.country


@pytest.mark.parametrize("name", ["Portugal", "Vermont", "Lisbon", "Hudiksvall", "Nauru", "Africa"])
def test_a_known_place_and_period_hold_whatever_the_model_thought(model, box, name):
    place = gazetteer().find(name)
    [found] = judge(model, [replace(box[0], place=place, period=Period.years(1990, 1999))])
    assert found.place.p_inside(place) > 0.99
    assert gazetteer().contains(place, [found.place.lat], [found.place.lon])[0]
    assert found.year.p_between(1990, 1999) == pytest.approx(1)
