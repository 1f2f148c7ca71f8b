from photolore.facts.precedence import know
from photolore.photos import Recorded, Stated
from photolore.store import Statement
from photolore.world import gazetteer, parse_period

CAMERA = Stated(taken="1965-05-23T10:00:00", lat=38.7139, lon=-9.1334)


def known(place=None, date=None, camera=CAMERA, sidecar=None, **said):
    statement = Statement(place and gazetteer().find(place), date and parse_period(date), **said)
    return know([(statement, Recorded(camera, sidecar or Stated()))])[0]


def test_a_coarse_statement_keeps_a_finer_one_that_agrees():
    for place in ("Europe", "Portugal", "Lisbon"):
        found = known(place, "1960s")
        assert (found.place.lat, found.place_source) == (38.7139, "camera")
        assert (found.period.iso, found.date_source) == ("1965-05-23", "camera")
        assert not found.conflicts


def test_a_person_overrules_and_the_conflict_is_reported():
    found = known("Spain", "1971")
    assert (found.place.country, found.period.iso) == ("ES", "1971")
    assert found.place_source == found.date_source == "person"
    assert {(c.about, c.source, c.overruled_by) for c in found.conflicts} == {
        ("where", "camera", "person"),
        ("when", "camera", "person"),
    }


def test_a_sidecar_overrules_the_camera():
    found = known(sidecar=Stated(taken="1934", lat=47.37, lon=8.54))
    assert (found.place.country, found.place_source) == ("CH", "sidecar")
    assert (found.period.iso, found.date_source) == ("1934", "sidecar")


def test_an_unknown_date_sets_the_recorded_one_aside():
    assert known(date_unknown=True).period is None
    assert known(date="1960s", date_unknown=True).period.edtf == "196X"


def test_a_recorded_name_places_a_photo_but_never_overrules_a_position():
    named = Stated(place="Somewhere unheard of, Porto, Portugal")
    assert known(camera=named).place.name == "Porto"
    assert known(sidecar=named).place.lat == 38.7139
