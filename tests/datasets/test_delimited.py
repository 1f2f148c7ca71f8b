import gzip

import pytest

from photolore.datasets.delimited import MAX_LINE_LENGTH, FileError, read_delimited

CLEAN = 'name,year min,note\nZürich,1934,"a, b"\nOslo,1962,\nRome,1971,c\n'
ROWS = [
    {"name": "Zürich", "year_min": "1934", "note": "a, b"},
    {"name": "Oslo", "year_min": "1962", "note": ""},
    {"name": "Rome", "year_min": "1971", "note": "c"},
]
SEMICOLONS = "name;year min;note\nZürich;1934;a, b\nOslo;1962;\nRome;1971;c\n"
SAVED = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "declared": "sep=|\n" + SEMICOLONS.replace(";", "|"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "Box 7, the scans\n\n" + SEMICOLONS,
    "padded title": "Box 7,,\n,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,\n\n"),
    "header spelling": CLEAN.replace("name,year min,note", ' NAME , "Year\nMin",Note '),
    "spaces": CLEAN.replace(",1", ", 1").replace(',"', ', "'),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "short row": CLEAN.replace("1962,", "1962"),
    "header again": CLEAN.replace("Oslo", "name,year min,note\nOslo"),
    "fenced": f"```csv\n{CLEAN}```\n",
    "totals": CLEAN + "Total,5867,\n",
    "forced text": CLEAN.replace("1934", '="1934"'),
}


def cells(tmp_path, content, name="a.csv", **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return [row.cells for row in read_delimited(tmp_path / name, **options).rows]


@pytest.mark.parametrize("known", [(), ("name", "note")])
@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, way, known):
    assert cells(tmp_path, SAVED[way], known=known) == ROWS


def test_gzip(tmp_path):
    assert cells(tmp_path, gzip.compress(CLEAN.encode()), "a.csv.gz") == ROWS


def test_titles_that_look_like_rows(tmp_path):
    assert cells(tmp_path, "Exported,2024-01-05\n\nname,size\na,1\n") == [
        {"name": "a", "size": "1"}
    ]
    assert cells(tmp_path, "My malls\n\nname\na\n") == [{"name": "a"}]


def test_lines_are_counted_as_an_editor_counts_them(tmp_path):
    (tmp_path / "a.csv").write_text('Title\n\nname,note\na,"two\nlines"\n\nb,\n')
    file = read_delimited(tmp_path / "a.csv")
    assert file.notices == ["Skipped above the header: 'Title'"]
    assert [row.line for row in file.rows] == [4, 7]


def test_only_a_protecting_apostrophe_is_removed(tmp_path):
    rows = cells(tmp_path, "a,b,c\n'=1+1,'-8.5,'s-Hertogenbosch\n")
    assert list(rows[0].values()) == ["=1+1", "-8.5", "'s-Hertogenbosch"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("a,b\n1,2\n".encode("utf-16-le"), "not UTF-8"),
        ("", "no header"),
        ("a,b,A\n1,2,3\n", "2 columns are called 'a'"),
        (CLEAN.replace("Oslo", '"Oslo'), "line 3: a double quote"),
        (CLEAN.replace("Rome", "Rome, Italy"), "line 4: 'c' lies beyond"),
        ("a\n" + "x" * 2 * MAX_LINE_LENGTH, "line 2: over the limit"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_faults_are_named(tmp_path, content, message):
    with pytest.raises(FileError, match=message):
        cells(tmp_path, content)


def test_size_limit_and_unreadable_files(tmp_path):
    big = b"a,b\n" + b"1,2\n" * 5000
    for content, name in ((big, "a.csv"), (gzip.compress(big), "a.csv.gz")):
        with pytest.raises(FileError, match="over the limit"):
            cells(tmp_path, content, name, max_bytes=10_000)
    with pytest.raises(FileError, match="cannot read"):
        cells(tmp_path, gzip.compress(big)[:-12], "a.csv.gz")
    with pytest.raises(FileError, match="No such file"):
        read_delimited(tmp_path / "missing.csv")
