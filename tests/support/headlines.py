"""The README's headline figures, made from the cells of the reference's tables."""

from tests.support.figures import read_row, write_table
from tests.support.folders import ROOT

README = ROOT / "README.md"


def write_headlines(readme=README):
    write_table(readme, "Headline figures", [(cells, False) for cells in _headlines()])


def _headlines():
    def link(words, page, anchor="measured-figures"):
        return f"[{words}](docs/reference/{page}.md#{anchor})"

    yield (
        link("A 45° turn at 0.05 m/s", "fleet")
        + ", on 40 different robots that disagree with their settings",
        f"Settles in {_fleet('A 45° turn settles in, cycles', ' gait cycles')}, "
        f"{_fleet('Heading error, °', '° off')}, with {_fleet('Head sway, ° RMS', '° of head sway')}",
    )
    yield (
        link("True speed on those robots", "fleet"),
        f"{_fleet('Speed error, not calibrated, %', ' % off')} with no calibration, and "
        f"{_fleet('Speed error, calibrated, %', ' %')} after it",
    )
    for words, place in {
        "Along a wide channel by concertina": "wide",
        "A duct with two corners and a T, and back": "duct",
        "A pipe's elbow": "elbow",
        "Into a duct, and back out with a dead servo": "errand",
    }.items():
        row = read_row("terrain.md", f"`{place}`", "Through")
        yield link(words, "terrain"), f"{row['Through']} robots: {row['Figures']}"
    wall, cable, belly = (
        read_row("vision.md", name, column := "Found stuck after, cycles")[column]
        for name in ("A wall", "A 20 mm cable", "A plain belly")
    )
    yield (
        link("Noticing by the camera that it is stuck", "vision") + ", in gait cycles",
        f"{wall} at a wall, {cable} at a cable, and {belly} on a belly that does not grip",
    )
    laps = [read_row("vision.md", str(seed), "Worst, m") for seed in range(11_000, 11_003)]
    rms_m, worst_m, worst_deg = (
        max((lap[column] for lap in laps), key=float)
        for column in ("Position, m RMS", "Worst, m", "Worst, °")
    )
    yield (
        link("Ten minutes round a square, with tags on the walls", "vision"),
        f"Within {rms_m} m RMS, and at worst {worst_m} m and {worst_deg}°",
    )
    tick, dearest, memory = (
        read_row("performance.md", name, "Result")["Result"]
        for name in (
            "Whole serpentine tick, 9 joints",
            "A tick's processor time, 99.9th percentile",
            "Memory of all 6 processes",
        )
    )
    yield (
        link("One pass of the control loop with 9 servos", "performance", "the-loop")
        + ", on a server's core",
        f"{tick} of CPU, and {dearest} for the dearest in a thousand; the service needs {memory}",
    )


def _fleet(measure, unit):
    row = read_row("fleet.md", measure, "Worst")
    return f"{row['Median']}{unit} (at worst {row['Worst']})"
