"""A day's work in a real browser. The `visit` fixture fails a test on any console error."""

import base64
import csv
import re

import numpy as np
from playwright.sync_api import expect

from photolore.web.chores import start_indexing
from tests.pictures import save_photo
from tests.web.names import MARKUP_CAPTION, MARKUP_NAME, PHOTOS, SCANS


def tile(page, name):
    return page.locator(".tile", has_text=name)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def section(page, name):
    return page.locator(f'#facts [aria-label="{name}"]')


def search(page, text):
    page.fill("#query", text)
    page.keyboard.press("Enter")


def counts(page, text):
    expect(page.locator("#count")).to_have_text(text)


def test_open_a_box_correct_a_scan_watch_the_rest_follow_and_export(serve, visit, archive):
    served = serve()
    page = visit(served)
    counts(page, "0 photos")
    start_indexing(served.site, str(archive))
    counts(page, f"{PHOTOS} photos")
    expect(page.locator("#toast")).to_contain_text(f"{PHOTOS} new")
    expect(tile(page, "cat.jpg").locator(".fact")).to_have_text(["2009-05-23", "Lisbon"])
    neighbour = tile(page, "scan-05.jpg").locator(".says")
    expect(neighbour).to_contain_text("?")
    guessed = neighbour.text_content()

    tile(page, "scan-04.jpg").click()
    expect(section(page, "When").locator(".badge.guess")).to_be_visible()
    expect(section(page, "When").get_by_role("img", name="Probability by year")).to_be_visible()
    expect(section(page, "Where").locator(".evidence li").first).to_be_visible()
    expect(page.locator("#similar .thumb")).to_have_count(PHOTOS - 1)
    press(page, "Correct the date")
    page.keyboard.type("May 1938")
    page.fill(".sheet [name=place]", "Omaha")
    page.fill(".sheet [name=note]", "on the back")
    press(page, "Save")
    expect(section(page, "When")).to_contain_text(re.compile("entered by a person.*1938-05"))
    expect(section(page, "Where")).to_contain_text("Omaha, Nebraska")

    press(page, "Next photo")
    expect(page.locator("#photo-name")).to_have_text("scan-05.jpg")
    expect(section(page, "When")).to_contain_text("guessed from its album")
    source = f"Open photo {served.id_of('scan-04.jpg')}"
    expect(section(page, "When").get_by_role("button", name=source, exact=True)).to_be_visible()
    press(page, "Take out of its album")
    expect(section(page, "When")).to_contain_text("guessed from the picture")
    press(page.locator("#toast"), "Undo")
    expect(section(page, "When")).to_contain_text("guessed from its album")
    press(page, "← Back")
    expect(neighbour).not_to_have_text(guessed)

    tile(page, "scan-05.jpg").locator(".check").click()
    tile(page, "scan-07.jpg").click(modifiers=["Shift"])
    press(page, "Accept guesses…")
    page.get_by_label("Dates").check()
    press(page, "Accept")
    expect(tile(page, "scan-06.jpg").locator(".fact")).to_have_count(1)

    press(page, "Export")
    with page.expect_download() as download:
        press(page, "Download")
    with download.value.path().open(encoding="utf-8-sig") as file:
        rows = {row["path"].rpartition("/")[2]: row for row in csv.DictReader(file)}
    assert (rows["scan-04.jpg"]["date"], rows["scan-04.jpg"]["note"]) == ("1938-05", "on the back")
    sources = [rows[f"scan-0{number}.jpg"]["date_source"] for number in (3, 4, 5, 6, 7)]
    assert sources == ["album", "person", "person", "person", "person"]

    press(page, "History")
    expect(page.locator(".entries li")).to_have_count(3)
    press(page.locator(".entries li").first, "Undo")
    expect(page.locator(".entries .undone")).to_have_count(2)
    expect(tile(page, "scan-06.jpg").locator(".fact")).to_have_count(0)


def test_a_search_is_shown_in_parts_and_lives_in_the_address(served, visit):
    page = visit(served, refused=400)
    search(page, "a cat in Portugal")
    counts(page, "1 photo")
    tile(page, "cat.jpg").click()
    page.reload()
    expect(section(page, "Why it was found")).to_contain_text("in Portugal")
    page.keyboard.press("Escape")

    page.locator(".chip button", has_text="in Portugal").click()
    page.keyboard.type("Japan\n")
    expect(page.locator("#empty")).to_contain_text("Nothing is likely")
    press(page, "Opposite of in Japan")
    counts(page, "1 photo")
    press(page, "Remove not in Japan")
    expect(page.locator(".chip")).to_have_count(1)
    page.go_back()
    expect(page.locator(".chip.negated")).to_contain_text("not in Japan")

    search(page, 'answer(P) :- scene(P, "beech").')
    expect(page.locator("#notices")).to_contain_text("beach")


def test_the_map_and_the_timeline_filter_and_one_switch_hides_guesses(served, visit):
    page = visit(served)
    expect(page.locator("#timeline .guess").first).to_be_visible()
    bar = page.locator("#timeline .fact").bounding_box()
    page.mouse.move(bar["x"] - 2, bar["y"] + 1)
    page.mouse.down()
    page.mouse.move(bar["x"] + bar["width"] + 2, bar["y"] + 1)
    page.mouse.up()
    expect(tile(page, "scan-")).to_have_count(0)
    expect(tile(page, "coffee.jpg")).to_be_visible()
    page.locator(".chip button", has_text="×").click()

    page.select_option("#sort", "oldest")
    expect(page.locator("#hit-0")).to_contain_text("scan-")
    page.get_by_role("switch").uncheck()
    expect(page.locator("#undated")).to_have_text(f"{PHOTOS - 2} not dated")
    expect(page.locator("#unplaced")).to_have_text(f"{PHOTOS - 1} not placed")
    expect(page.locator(".guess:visible")).to_have_count(0)
    page.locator("#map canvas").click()  # the map is centred on the one recorded place
    counts(page, f"1 of {PHOTOS} photos")
    page.reload()
    expect(page.locator(".tile")).to_have_text(re.compile("cat.jpg"))


def test_the_keyboard_alone_can_select_correct_and_undo(served, visit):
    page = visit(served)
    expect(tile(page, "scan-01.jpg")).to_be_visible()
    for key in ["/", "ArrowDown", "Space", "Shift+ArrowRight", "e"]:
        page.keyboard.press(key)
    page.keyboard.type("Chicago")
    page.keyboard.press("Tab")
    page.keyboard.type("1930s\n")
    expect(page.locator(".tile .says", has_text="1930sChicago")).to_have_count(2)
    page.keyboard.press("Control+z")
    expect(page.locator(".tile .says", has_text="1930sChicago")).to_have_count(0)
    page.keyboard.press("Enter")
    expect(page.locator("#photo-name")).to_have_text("scan-02.jpg")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#photo-name")).to_have_text("scan-03.jpg")
    page.keyboard.press("Escape")
    expect(page.locator("#grid")).to_be_focused()
    expect(page.locator(".tile.active")).to_contain_text("scan-03.jpg")


def test_the_review_queue_asks_and_moves_on(served, visit):
    page = visit(served, refused=400)
    press(page, "Review")
    first = page.locator("#review li").first
    expect(first).to_contain_text(re.compile(r"scan-.*would help \d+ other photos"))
    photo = first.get_attribute("data-photo")
    first.get_by_label("Date").fill("1939")
    first.get_by_label("Place").fill("Springfield")
    press(first, "Save")
    first.get_by_role("button", name="Springfield, Illinois").click()
    expect(first).not_to_have_attribute("data-photo", photo)
    entered = served.get(f"photos/{photo}")["entered"]
    assert (entered["period"], entered["place"]["region"]) == ("1939", "US.IL")
    photo = first.get_attribute("data-photo")
    press(first, "I don’t know")
    expect(page.locator(f'#review [data-photo="{photo}"]')).to_have_count(0)


def test_markup_stays_text(served, visit):
    page = visit(served)
    tile(page, MARKUP_NAME).click()
    expect(page.locator("#photo-name")).to_have_text(MARKUP_NAME)
    expect(page.locator(".caption")).to_have_text(MARKUP_CAPTION)
    press(page, "Correct the place")
    page.fill(".sheet [name=note]", MARKUP_CAPTION)
    press(page, "Save")
    expect(page.locator("#toast")).to_contain_text(MARKUP_CAPTION)
    with page.expect_download() as download:
        page.get_by_role("link", name="Save a report").click()
    assert "<script>alert" not in download.value.path().read_text("utf-8")
    press(page, "← Back")
    press(page, "History")
    expect(page.locator(".entries")).to_contain_text(MARKUP_CAPTION)
    expect(page.locator("b, img[src=x], body script")).to_have_count(0)


def test_drop_a_photo_and_ask_about_its_objects(served, visit, tmp_path):
    page = visit(served)
    counts(page, f"{PHOTOS} photos")
    content = save_photo(tmp_path / "new.jpg", "cat", "2011:01:02 03:04:05", crop=40).read_bytes()
    dropped = page.evaluate_handle(
        """(bytes) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([Uint8Array.from(bytes)], "new.jpg"));
            return transfer;
        }""",
        list(content),
    )
    page.dispatch_event("#grid", "drop", {"dataTransfer": dropped})
    expect(section(page, "Notes")).to_contain_text("not in the library")
    expect(page.locator("#facts .writes button")).to_have_count(0)
    press(page, "Number the objects")
    expect(page.locator("#stage svg g").first).to_be_visible(timeout=300_000)
    page.get_by_label("Question").fill("What animal is ")
    page.locator(".objects button", has_text="cat").first.click()
    page.keyboard.type("?\n")
    expect(page.locator(".answers strong")).to_contain_text(
        "cat", ignore_case=True, timeout=300_000
    )
    press(page, "Show more")
    expect(page.locator("#hit-0")).to_contain_text("cat.jpg")
    press(page, "Remove like photo new.jpg")
    counts(page, f"{PHOTOS} photos")


def test_a_read_only_page_fits_a_phone_and_offers_no_edits(stocked, serve, visit):
    phone = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "color_scheme": "dark"}
    page = visit(serve(read_only=True), **phone)
    fits = "(element) => element.scrollWidth <= innerWidth"
    press(page, "Map and years")
    expect(page.locator("#map canvas")).to_be_visible()
    assert page.locator("html").evaluate(fits)
    tile(page, "scan-01.jpg").tap()
    expect(section(page, "When")).to_be_visible()
    assert page.locator("#photo-body").evaluate(fits)
    expect(page.get_by_role("button", name=re.compile("Correct|Accept|Yes|album"))).to_have_count(0)
    press(page, "← Back")
    search(page, "undated")
    counts(page, f"{SCANS + 1} photos")


def test_a_grid_taller_than_browsers_allow_keeps_few_tiles_and_reaches_its_end(served, visit):
    hits = 100_000  # in two columns, as on a phone
    reply = served.get("overview") | {"count": hits}
    for name, array in reply["arrays"].items():
        real = np.frombuffer(base64.b64decode(array["data"]), array["type"])
        made = np.arange(1, hits + 1, dtype=real.dtype) if name == "id" else np.resize(real, hits)
        array["data"] = base64.b64encode(made.tobytes()).decode()
    jpeg = served.client.get("/api/photos/1/thumbnail").content
    page = visit(served, viewport={"width": 400, "height": 800})
    counts(page, f"{PHOTOS} photos")
    page.route("**/api/overview?*", lambda route: route.fulfill(json=reply))
    page.route("**/thumbnail?*", lambda route: route.fulfill(body=jpeg, content_type="image/jpeg"))
    search(page, "everything")
    counts(page, f"{hits:,} photos")
    page.locator("#grid").press("End")
    expect(page.locator(f"#hit-{hits - 1}")).to_be_in_viewport(ratio=0.9)
    assert page.locator(".tile").count() < 60
    page.keyboard.press("Control+a")
    expect(page.locator("#selection strong")).to_have_text(f"{hits:,} selected")
    page.unroute_all(behavior="ignoreErrors")
