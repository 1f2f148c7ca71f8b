import random

from photolore.store import Position, Store


def test_neighbours_equal_windows_of_plain_sorting(tmp_path):
    store, chance, width = Store(tmp_path / "library.sqlite"), random.Random(0), 3
    store.create()
    at = {}
    with store.writing():
        for number in range(80):
            taken = chance.choice([None, "2001-01-01", f"2002-03-{chance.randint(10, 28)}"])
            device = taken and chance.choice([None, "a", "b"])
            photo = store.files.add_photo(b"", 1, 1, None)
            name = b"%d-%d" % (chance.randrange(99), number)
            at[photo] = Position(chance.choice([b"/x", b"/y"]), name, taken, device)
            store.orders.move(photo, at[photo])
    expected = {photo: set() for photo in at}
    for shared, key in [
        (lambda p: p.folder, lambda p: p.name),
        (lambda p: p.taken and p.folder, lambda p: (p.taken, p.name)),
        (lambda p: p.device, lambda p: (p.taken, p.folder, p.name)),
    ]:
        for value in {shared(position) for position in at.values()} - {None}:
            row = sorted((p for p in at if shared(at[p]) == value), key=lambda p: key(at[p]))
            for index, photo in enumerate(row):
                expected[photo] |= set(row[max(index - width, 0) : index + width + 1]) - {photo}
    found = store.orders.neighbours(at, width)
    assert {photo: set(others) for photo, others in found.items()} == expected
