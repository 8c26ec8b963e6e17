"""Writing a study's figures into a page."""

import pytest

from tests.support.figures import read_row, spread, write_block, write_row, write_table
from tests.support.headlines import README, write_headlines

PAGE = "## Speeds\n\n| Floor | Speed | Note |\n|---|---|---|\n| **Tiles** | 1 | wet |\n| Wood | 2 | |\n\nThe end.\n"


@pytest.fixture
def page(tmp_path):
    (path := tmp_path / "page.md").write_text(PAGE)
    return path


def test_a_row_gets_its_figures_and_keeps_its_words(page):
    write_row(page, "Tiles", {"Speed": spread([1, 5, 2], " m/s")})
    assert page.read_text() == PAGE.replace("**Tiles** | 1", "Tiles | 2 m/s (1 to 5)")


def test_a_figure_with_no_place_is_an_error_and_the_page_stays(page):
    with pytest.raises(AssertionError, match="0 rows"):
        write_row(page, "Tiles", {"Heat": 3})
    assert page.read_text() == PAGE


def test_a_table_is_replaced_whole(page):
    write_table(page, "Speeds", [(["Sand", 0.5, ""], True)])
    assert page.read_text().endswith("|---|---|---|\n| **Sand** | 0.5 | |\n\nThe end.\n")


def test_a_row_is_read_whether_or_not_it_is_bold(page):
    assert read_row(page, "Tiles", "Speed") == {"Speed": "1", "Note": "wet"}


def test_a_block_is_replaced_between_its_fences(page):
    page.write_text("```\nkept\n```\n## Output\n\n```text\nold\n\nolder\n```\n")
    write_block(page, "Output", ["new"])
    assert page.read_text() == "```\nkept\n```\n## Output\n\n```text\nnew\n```\n"


def test_the_readme_s_headlines_are_those_of_the_pages(page):
    page.write_text(README.read_text())
    write_headlines(page)
    assert page.read_text() == README.read_text(), "run `pytest --write-figures tests/test_figures.py`"
