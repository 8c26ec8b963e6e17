from tools.common.warning import warn


def test_a_warning_passes_nothing_on_that_a_terminal_would_obey(capsys):
    warn("\x1b]0;run.mcap is incomplete")
    assert capsys.readouterr() == ("", "Warning:  ]0;run.mcap is incomplete\n")
