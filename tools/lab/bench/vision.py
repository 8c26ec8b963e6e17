"""The loop with vision at work on wall tags and the floor, beside the loop without it."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from robot.settings.configuration import Configuration
from tools.lab.bench import web_clients
from tools.lab.bench.lateness import lateness_rows
from tools.lab.bench.meters import memory_mb, processor_s
from tools.lab.bench.rows import Row
from tools.lab.bench.service import SERPENTINE, serving

TAG_AHEAD = "size_m: 0.16\nwalls: {0: [3, 2.5, 0.15, -135]}\n"  # of the benchmark's drive
SLACK = 1.1  # the span ends part of the way through a rest


def vision_rows(configuration: Configuration, seconds: float) -> Iterator[Row]:
    """The page watches throughout, so the camera encodes in both cases."""
    import robot.vision.opencv  # noqa: F401  # says what is missing, if it is

    blind_s = _blind_latenesses_s(configuration, seconds / 2)
    with tempfile.TemporaryDirectory() as folder:
        (tags := Path(folder, "tags.yaml")).write_text(TAG_AHEAD)
        sighted = configuration.changed(
            {"camera.enabled": True, "camera.vision": True, "camera.tags": str(tags)}
        )
        with serving(sighted, mock=True) as service, web_clients.page(service):
            service.drive(**SERPENTINE)
            service.wait_for(lambda status: status.fixes == "live", "see a tag")
            process = service.processes()["vision"]
            began_s, used_s = time.monotonic(), processor_s(process)
            sighted_s = service.latenesses_s(seconds)
            percent = 100 * (processor_s(process) - used_s) / (time.monotonic() - began_s)
            size_mb = memory_mb(process, "Pss")
    blind_s += _blind_latenesses_s(configuration, seconds / 2)
    yield from lateness_rows("vision_lateness", "Lateness with vision", sighted_s, blind_s, "without")
    allowed = 100 * SLACK * configuration.settings.camera.vision_share
    yield Row("vision_share", "Vision's share of one core", percent, "%").at_most(allowed)
    yield Row("vision_memory", "Memory of vision", size_mb, "MB")


def _blind_latenesses_s(configuration: Configuration, seconds: float) -> list[float]:
    with (
        serving(configuration.changed({"camera.vision": False}), mock=True) as service,
        web_clients.page(service),
    ):
        service.drive(**SERPENTINE)
        return service.latenesses_s(seconds)
