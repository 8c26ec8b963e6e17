import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robot.errors import InputError
from tools.tables import sheet
from tools.tables.header import DEGREES, METRES, Column
from tools.tables.reader import read_table

XY = [Column(("x",), METRES), Column(("y",), METRES)]
POINTS = [(0, 0), (1.5, -0.25), (1200.5, 3)]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(text, columns=XY, **options):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path, columns, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "0,0\n1.5,-0.25\n1200.5,3",
        "\ufeffx,y\r\n0,0\r\n1.5,-0.25\r\n1200.5,3\r\n",
        "x;y\n0;0\n1,5;-0,25\n1.200,5;3\n",
        "sep=;\n0;0\n1,5;−0,25\n1 200,5;3\n",
        "0\t0\n1,5\t-0,25\n1200,5\t3\n",
        "# x y\n  0   0\n1.5e+00 -2.5e-01\n1.2005e3 +3.\n",
        '"x","y"\n"0","0"\n"1,5","-0,25"\n"1200,5","3"\n',
        "Lab floor,,\nRecorded,2024,\n,,\nName,Y,X\na,0,0\n\nb,-.25,1.5\nc,3,1200.5\n,,\nEnd of list,,\n",
        "Lab floor\n,0,0\n,1.5, -0.25,\n# the far door\n,1200.5,3\n",
        "#,X position (mm),y [cm]\n1,0,0\n2,1500,-25\n3,1200500,300\n",
        "x_mm,x_error,y in m\n0,1,0\n1500,1,-0.25\nx_mm,x_error,y in m\n1200500,1,3\n",
        "x,y\n[mm],[m]\n0,0\n1500,-0.25\n1200500,3\n",
        "# y x\n0,0\n-0.25,1.5\n3,1200.5\n",
        "% y [cm] x [m]\n0 0\n-25 1.5\n300 1200.5\n",
        "#,y,x\n0,0,\n-0.25,1.5,\n3,1200.5,\n",
        "#,x,y,note\n1,0,0,\n2,1.5,-0.25,\n3,1200.5,3,\n",
        "# x y\n# mm m\n0 0\n1500 -0.25\n1200500 3\n",
        "x,y\n-,-\n0 m,0m\n150 cm,-0.25\n1200.5,3\n",
    ],
)
def test_a_file_as_it_is_really_saved_reads_like_a_clean_one(read, text):
    assert read(text) == [pytest.approx(point) for point in POINTS]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows of numbers"),
        ("x,y\n", "no rows of numbers"),
        ("x,y\n0,\n1,\n", "line 2 has no y"),
        ("0,O\n1,1\n2,2\n", "line 1: y 'O' is not a number"),
        ("0 0\n1,1\n2,2\n", "line 1 has 1 cell"),
        ("0,0\n1,1\n2 2\n", "line 3: x '2 2' is not a number"),
        ("x,y\n0,0\nnan,1\n", "line 3: x 'nan' is not a number"),
        ("x,y\n#REF!,0\n", "line 2: x '#REF!' is not a number"),
        ("x,y\n1e999,0\n", "line 2: x '1e999' is too large"),
        ("x,y\n0,0\n1,5,2,5\n", "line 3 has more cells than the header"),
        ("1,0,0\n2,1,1\n", "line 1 has 3 cells, and no header"),
        ("x;y\n0;0\n1.250;2\n", "line 3: x '1.250' may be a decimal or mean 1250"),
        ("x\ty\n0\t0\n1,250\t2\n", "line 3: x '1,250' may be a decimal or mean 1250"),
        ("lat,lon\n51.5,0.1\n", "line 1 looks like a header, but does not name x, y"),
        ("x (px),y (px)\n1,2\n", "line 1: 'px' is not a unit of x"),
        ("x,y,x\n1,2,3\n", "line 1 has more than one column for x"),
        ("#,x,y\n1,2,\n2,3,\n", "line 1: # may mark a comment or head the rows' numbers"),
        ("0,0\nx,y\n1,1\n", "line 1 has numbers above the header"),
        ("x,y\n0,0\nsecond lap\n1,1\n", "line 3: 'second lap' is not a row of numbers"),
        ("name,x,y\na,1,2\nTotal,1,2\n", "line 3 looks like a row of totals"),
        ("x,y\n1,2\n".encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_line_and_cause(read, text, cause):
    with pytest.raises(InputError) as refusal:
        read(text)
    assert cause in str(refusal.value)
    assert "table.csv" in str(refusal.value)


def test_other_numbers_in_the_file_settle_the_decimal_mark(read):
    assert read("x;y\n1.250;0.5\n") == [(1.25, 0.5)]
    assert read("x\ty\n1,250\t0,5\n") == [(1.25, 0.5)]


def test_optional_columns_and_gaps_read_as_nan(read):
    columns = [*XY, Column(("heading", "yaw"), DEGREES, required=False)]
    assert math.isnan(read("1,2\n", columns)[0][2])
    first, second = read("x,y,Yaw (rad)\n1,2,1\n,,2\n", columns, gaps=True)
    assert first == pytest.approx((1, 2, 57.29578))
    assert second == pytest.approx((math.nan, math.nan, 114.59156), nan_ok=True)


def test_limits_are_stated(read, monkeypatch):
    with pytest.raises(InputError, match="limit of 2 rows"):
        read("0,0\n1,1\n2,2\n", most_rows=2)
    with pytest.raises(InputError, match="limit of 2,000,000 lines"):
        read("0,0\n" * 2_000_001)
    monkeypatch.setattr(sheet, "MOST_BYTES", 10**6)
    with pytest.raises(InputError, match="limit of 1 MB"):
        read("0,0\n" * 300_000)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text('xy01.,;-e"# \t\n', max_size=30))
def test_any_text_gives_finite_numbers_or_a_message(read, text):
    try:
        rows = read(text)
    except InputError:
        return
    assert rows
    assert all(len(row) == 2 and all(map(math.isfinite, row)) for row in rows)
