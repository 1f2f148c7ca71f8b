import pytest

from photolore.datasets.delimited import FileError
from photolore.datasets.tables import read_table


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "table.csv").write_bytes(text.encode())
        return read_table(tmp_path / "table.csv")

    return read


def test_columns_are_typed(read, tmp_path):
    table = read(
        "Malls\n\nName,Path,Shops,Rating,Zip,Country\n"
        'Pier 39,photos\\a.jpg,"1,500",4.5,02134,NA\n1900,,n/a,-1e-2,94133,US\n'
    )
    assert table.columns == ("name", "path", "shops", "rating", "zip", "country")
    assert table.rows == (
        ("Pier 39", str(tmp_path / "photos" / "a.jpg"), 1500, 4.5, "02134", "NA"),
        ("1900", None, None, -0.01, "94133", "US"),
    )
    assert table.notices[0] == "Skipped above the header: 'Malls'"


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a;b\nx;1.234,5\ny;2", [1234.5, 2]),
        ("a;b\nx;1 234,5 €\ny;−2 €", [1234.5, -2]),
        ("a;b\n0,5;1.234\n1;2", [1234, 2]),
        ("a,b\nx,1.234\ny,2", [1.234, 2]),
        ("a;b\nx;1.234\ny;0.125", [1.234, 0.125]),
        ("a,b\nx,12345678901234567890\ny,1", ["12345678901234567890", "1"]),
        ("a,b\nx,(1.5)\ny,2-\nz,３", [-1.5, -2, 3]),
        ("a,b\n,km\nx,1", [1]),
        ("a,b\nx,01/02/1971\ny,23/05/1971", ["1971-02-01", "1971-05-23"]),
        ("a,b\nx,Cafe\u0301\xa0Centre", ["Café Centre"]),
        ("a,b\nx,inf\ny,1e999", ["inf", "1e999"]),
    ],
)
def test_numbers(read, text, values):
    assert [row[1] for row in read(text).rows] == values


@pytest.mark.parametrize("text", ["a;b\nx;2\ny;1.234", 'a,b\nx,2\ny,"1,234"'])
def test_an_ambiguous_number_is_refused(read, text):
    with pytest.raises(FileError, match=r"line 3: .* may be 1\.234 or 1234"):
        read(text)


def test_a_stray_word_among_numbers_is_noticed(read):
    assert read("a,b\nx,1\ny,2\nz,many").notices == (
        "Column b is text, because of 'many' on line 4",
    )


def test_ambiguous_days_stay_as_typed_with_a_notice(read):
    table = read("a,b\nx,01/02/1971")
    assert table.rows == (("x", "01/02/1971"),) and "either way round" in table.notices[0]
