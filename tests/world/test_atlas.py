from photolore.world import Landmark, read_atlas
from scripts.check_atlas import drop, failures

HEADER = "name|town|country|lat|lon|fame|built\n"
GOOD = """\
Tower Bridge|London|GB|51.506|-0.075|5|1894
Half Dome|Yosemite National Park, California|US|37.746|-119.533|4|
El Capitan|Yosemite National Park, California|US|37.734|-119.637|4|
"""
BAD = {
    "Wrigley Field|Chicago|US|41.948|87.656|4|1914": "from any town in US",
    "Navy Pier|Chicago|US|39.892|-87.605|4|1916": "from the town Chicago",
    "Glacier Point|Yosemite National Park, California|US|47.73|-119.57|3|": "any other entry",
    "Val d'Orcia|Tuscany|IT|40.06|16.0|3|": "from any town in Tuscany",
    "the tower bridge|London|GB|51.505|-0.075|3|": "repeats a.txt:2",
    "Big Ben|London|GB|51.501": "is not name|town",
}


def test_the_shipped_atlas_passes():
    assert failures() == {}
    assert len(read_atlas()) > 1000


def test_each_kind_of_fault_is_found_and_dropped(tmp_path):
    (tmp_path / "a.txt").write_text(HEADER + GOOD)
    (tmp_path / "b.txt").write_text(HEADER + "\n".join(BAD))
    reasons = {line.number: reason for line, reason in failures(tmp_path).items()}
    for number, cause in enumerate(BAD.values(), 2):
        assert cause in reasons[number]
    assert drop(tmp_path) == len(BAD)
    atlas = read_atlas(tmp_path)
    assert len(atlas) == 3
    assert atlas[0] == Landmark("Tower Bridge", "London", "GB", 51.506, -0.075, 5, 1894)
