"""Records what this version offers, for later ones to keep: `python -m tests.release.record [NAME]...`.

Run it on a quiet machine when releasing, and leave the folders of earlier releases as they are.
"""

import math
import shutil
import sys
import textwrap
from importlib.metadata import version

import yaml

from tests.release.facts import DATA, answer, scratch_robot, serving
from tests.release.imports import imports
from tests.release.test_stored_files import EXPERIMENT, settings_in_force
from tests.release.test_surface import QUICK, SLOW

FOLDER = DATA / version("snakebot")


def write(name, tree):
    text = yaml.safe_dump(tree, default_flow_style=None, width=110, allow_unicode=True)
    (FOLDER / f"{name}.yaml").write_text(text)


def write_facts(name, facts):
    """Lines break only between facts."""
    entries = []
    for subject, seen in sorted(facts.items()):
        items = [
            yaml.safe_dump([fact], default_flow_style=True, width=999).strip()[1:-1] for fact in sorted(seen)
        ]
        entry = ", ".join(item.replace(" ", "\0") for item in items)
        options = {"subsequent_indent": "  ", "break_on_hyphens": False, "break_long_words": False}
        entries.append(textwrap.fill(f"{subject}: [{entry}]", 110, **options).replace("\0", " ") + "\n")
    (FOLDER / f"{name}.yaml").write_text("".join(entries))


def every_setting():
    gaits = {f"gaits.{gait['name']}": gait["settings"] for gait in answer("gaits")["gaits"]}
    values = {f"{section}.{key}": value for section in gaits for key, value in gaits[section].items()}
    write("every_setting", settings_in_force("") | values)


def ground_drive():
    with serving():
        mark = answer("mock truth")["centre_m"]
        answer("calibrate ground --tape --set gaits.serpentine.speed_m_s=0.15")
        distance_m = round(math.dist(mark, answer("mock truth")["centre_m"]), 2)
    shutil.copy("ground_drive.json", FOLDER)
    fit = answer(f"calibrate ground --distance {distance_m}")
    write("ground_fit", {"distance_m": distance_m, "across": fit["across"], "along": fit["along"]})


def experiment_results():
    shutil.copy(answer(EXPERIMENT)["results"], FOLDER)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for job in (every_setting, ground_drive, experiment_results, imports, *QUICK, *SLOW):
        if job.__name__ in sys.argv or len(sys.argv) == 1:
            print(job.__name__, flush=True)
            with scratch_robot():
                if facts := job():
                    write_facts(job.__name__, facts)
