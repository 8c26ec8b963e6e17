"""`snakebot tags`."""

import re
from pathlib import Path

import click

from robot.errors import InputError
from robot.settings.configuration import Configuration
from tools.cli.options import FILE, Number, configured
from tools.common.output import replacing

USUAL_SIZE_M = 0.16  # about the most that A4 and Letter hold


def _ids(_context: click.Context, _option: click.Parameter, text: str | None) -> list[int]:
    from robot.vision.layout import TAG_COUNT

    ids: list[int] = []
    for part in [] if text is None else text.split(","):
        span = re.fullmatch(r"\s*([0-9]{1,4})(?:-([0-9]{1,4}))?\s*", part)
        if not span or not int(span[1]) <= int(span[2] or span[1]) < TAG_COUNT:
            raise click.BadParameter(f"give ids from 0 to {TAG_COUNT - 1}, as in 0,10-13.")
        ids += range(int(span[1]), int(span[2] or span[1]) + 1)
    return sorted(set(ids))


@click.command("tags")
@click.argument("file", type=FILE, required=False)
@click.option(
    "--ids", metavar="ID,…", callback=_ids, help="Such as 0,10-13. With FILE, only these of its tags."
)
@click.option(
    "--size",
    "size_m",
    type=Number(0.01, 2),
    metavar="M",
    help=f"Without FILE: the black square's side in metres.  [default: {USUAL_SIZE_M}]",
)
@click.option("--lens", is_flag=True, help="The sheet for `calibrate camera`.")
@click.option(
    "--paper",
    type=click.Choice(["a4", "letter", "a3"], case_sensitive=False),
    default="a4",
    show_default=True,
)
@click.option("-o", "--output", type=FILE, default="tags.pdf", show_default=True, help="The PDF.")
@configured
def command(
    file: Path | None,
    ids: list[int],
    size_m: float | None,
    lens: bool,
    paper: str,
    output: Path,
    configuration: Configuration,
) -> None:
    """Make sheets to print, to scale: a page for each tag of a tags file, or for the ids that you give.

    With none of FILE, --ids and --lens, it takes the file that `camera.tags` names.

    \b
    Examples:
      snakebot tags tags.yaml -o tags.pdf
      snakebot tags --ids 10-13 --size 0.16 --paper letter
      snakebot tags --lens -o lens.pdf
    """
    from robot.vision.layout import read_layout
    from tools.bringup.printing import TagSheet, make_pdf, sheets_of

    if not (file or ids or lens):
        if not configuration.settings.camera.tags:
            raise click.UsageError("Give a tags file, --ids or --lens.")
        file = Path(configuration.settings.camera.tags)
    if size_m and (file or not ids):
        raise click.UsageError("--size goes with --ids alone; a tags file gives its own sizes.")
    if output.suffix.lower() != ".pdf" and not output.is_char_device():
        raise InputError(f"{output}: the sheets are a PDF, so end the name in .pdf.")
    sheets = [TagSheet(tag, size_m or USUAL_SIZE_M) for tag in ids]
    if file:
        sheets = [sheet for sheet in sheets_of(read_layout(file)) if sheet.tag in ids or not ids]
        if absent := set(ids) - {sheet.tag for sheet in sheets}:
            raise InputError(f"{file} has no tag {min(absent)}.")
    with replacing(output, *filter(None, [file])) as scratch:
        scratch.write_bytes(make_pdf(sheets, lens, paper))
    pages = len(sheets) + lens
    advice = "Print it at 100 %, on matt paper" + (", and measure the ruler." if sheets else ".")
    click.echo(f"Wrote {pages} page{'s' * (pages > 1)} of {paper.title()} to {output}. {advice}")
