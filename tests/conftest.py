import os
import shutil
import tempfile

import pytest

from tests.support.figures import write_block, write_row, write_table
from tests.support.headlines import write_headlines
from tests.support.service import Service, run_snakebot

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_addoption(parser):
    parser.addoption(
        "--write-figures", action="store_true", help="put what the studies measure in the manual"
    )


def pytest_unconfigure(config):
    """The README's headlines come last, once every page has its figures and every xdist worker has ended."""
    if config.getoption("--write-figures") and not hasattr(config, "workerinput"):
        write_headlines()


def pytest_collection_modifyitems(config, items):
    """A study in a file of slow tests is run only when studies are asked for."""
    if "study" not in config.option.markexpr:
        items[:] = [item for item in items if not item.get_closest_marker("study")]


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    """Keep every test away from the user's robot, and from an installed one."""
    runtime = tempfile.mkdtemp(prefix="snake")  # short, as a socket's path must be
    monkeypatch.setenv("RUNTIME_DIRECTORY", runtime)
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path / "state"))
    monkeypatch.setenv("LOGS_DIRECTORY", str(tmp_path / "logs"))
    monkeypatch.delenv("SNAKEBOT_CONFIG", raising=False)
    monkeypatch.delenv("NOTIFY_SOCKET", raising=False)
    yield
    shutil.rmtree(runtime, ignore_errors=True)


@pytest.fixture
def publish(request):
    """Takes what `write_row` does."""
    return _if_asked(request, write_row)


@pytest.fixture
def publish_table(request):
    """Takes what `write_table` does."""
    return _if_asked(request, write_table)


@pytest.fixture
def publish_block(request):
    """Takes what `write_block` does."""
    return _if_asked(request, write_block)


def _if_asked(request, write):
    def show(*arguments, **options):
        print("\n", *arguments)
        if request.config.getoption("--write-figures"):
            write(*arguments, **options)

    return show


@pytest.fixture
def snakebot():
    """Run the command: `snakebot("status", "--json")` gives the finished process, with text output."""
    return run_snakebot


@pytest.fixture
def start_service(tmp_path):
    """Start `run --mock` and wait until it has left `starting`. See `Service` for the keywords."""
    services = []

    def start(*arguments, **options):
        service = Service(tmp_path / f"service{len(services)}.txt", *arguments, **options)
        services.append(service)
        service.wait_until_started()
        return service

    yield start
    for service in services:
        service.close()
