import json

import pytest

TOO_LONG = "a" * 300


@pytest.mark.slow
@pytest.mark.parametrize("command", ["log summary {}", "results {}", "sim --plot={}/run.png"])
def test_a_name_that_the_system_refuses_is_bad_input(snakebot, command):
    done = snakebot(*command.format(TOO_LONG).split(), "--json")
    assert done.returncode == 2
    assert json.loads(done.stdout) == {"error": f"Cannot use {TOO_LONG}: File name too long."}
