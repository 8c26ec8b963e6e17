"""The link that `status` draws, read back as a phone would read it."""

import os
import pty
import re
import subprocess

import cv2
import numpy as np
import pytest

from tests.support.service import SNAKEBOT
from tests.support.web import link_of
from tools.cli.qr_code import qr_code

LINK = "http://192.168.100.123:8080/?token=0aZ-_9bcdefghijklmnopq"
PALETTE = {"16": 0, "231": 255}
DARK, LIGHT = (220, 25), (20, 250)  # a terminal's own ink and paper


def scanned(text, theme):
    """What OpenCV reads from a terminal's screen, whose cells are twice as high as they are wide."""
    lines = text.splitlines()
    screen = np.full((2 * len(lines) + 4, max(map(len, lines)) + 4), theme[1], np.uint8)
    for row, line in enumerate(lines, start=1):
        (ink, paper), column = theme, 2
        for code, letter in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            if not letter:
                chosen = re.fullmatch(r"38;5;(\d+);48;5;(\d+)", code)
                ink, paper = map(PALETTE.get, chosen.groups()) if chosen else theme
                continue
            halves = {" ": (paper, paper), "▀": (ink, paper), "▄": (paper, ink)}
            screen[2 * row : 2 * row + 2, column] = halves.get(letter, (ink, ink) if letter == "█" else paper)
            column += 1
    return cv2.QRCodeDetector().detectAndDecode(screen.repeat(8, 0).repeat(8, 1))[0]


@pytest.mark.parametrize("theme", [DARK, LIGHT])
def test_it_scans_on_any_theme(theme, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert scanned(qr_code(LINK), theme) == LINK


def test_it_is_not_drawn_where_its_lines_would_wrap(monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    assert qr_code(LINK) is None


@pytest.mark.slow
def test_status_draws_it_in_a_terminal_and_keeps_piped_output_plain(start_service, snakebot):
    link = link_of(start_service(web=True))
    ours, theirs = pty.openpty()
    terminal = os.environ | {"TERM": "xterm", "COLUMNS": "80", "PYTHONIOENCODING": "utf-8"}
    with (
        subprocess.Popen([*SNAKEBOT, "status"], stdout=theirs, env=terminal),
        os.fdopen(ours, "rb") as screen,
    ):
        os.close(theirs)
        shown = b""
        while b"For a phone" not in shown:
            shown += screen.readline()
    assert scanned(shown.decode(), DARK) == link
    piped = snakebot("status").stdout
    assert (piped.split()[-1], "\x1b" in piped) == (link, False)
    assert scanned(snakebot("status", "--qr", env=terminal).stdout, LIGHT) == link
