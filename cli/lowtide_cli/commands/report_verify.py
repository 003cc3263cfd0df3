"""`lowtide report verify`."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from lowtide_cli.options import AsJson
from lowtide_cli.output import complain, print_json
from lowtide_cli.terminal import printable


def verify(
    file: Annotated[Path, typer.Argument(help="What `lowtide report --runs` wrote.", show_default=False)],
    sha256: Annotated[str | None, typer.Option("--sha256", help="The SHA-256 that the file must have.")] = None,
    as_json: AsJson = False,
) -> None:
    """Recompute an export's energy, carbon, cost, savings and totals, with no server.

    Example: `lowtide report verify runs.csv`
    """
    import hashlib

    from lowtide_cli.exports.checking import check_export
    from lowtide_cli.exports.reading import ExportReader, NotAnExport, open_export

    if sha256 is not None and not re.fullmatch("[0-9a-f]{64}", sha256 := sha256.strip().lower()):
        raise typer.BadParameter(
            "must be 64 hexadecimal digits, as `lowtide report months` shows", param_hint="--sha256"
        )
    try:
        if not file.is_file():
            raise NotAnExport("is not a file. Save the export with `lowtide report --runs --out FILE`")
        with open_export(file) as text:
            findings = check_export(reader := ExportReader(text))
    except NotAnExport as error:
        complain(f"{file} {error}.")
        raise typer.Exit(2) from None
    with file.open("rb") as content:
        found = hashlib.file_digest(content, "sha256").hexdigest()
    if sha256 and sha256 != found:
        findings.fault_count += 1
        findings.faults.append(f"The SHA-256 is not {sha256}, so this is not the file that was issued.")
    notes = {
        "It was saved again by another program, so figures were compared to five digits.": reader.was_saved_again,
        "Its rows are not numbered, so only its SHA-256 can show that no job is missing.": "row" not in reader.columns,
        "Give --sha256 to check that it is the file that was issued, names and all.": not sha256,
    }
    result = {"holds": not findings.fault_count, "sha256": found, **vars(findings)}
    result["notes"] = [note for note, applies in notes.items() if applies]
    if as_json:
        print_json(result)
    else:
        print(*map(printable, _in_words(result)), sep="\n")
    if findings.fault_count:
        raise typer.Exit(1)


def _in_words(result: Mapping[str, Any]) -> Iterator[str]:
    yield f"SHA-256: {result['sha256']}"
    if not result["holds"]:
        yield from result["faults"]
        more = result["fault_count"] - len(result["faults"])
        yield "The export does not hold." + (f" It has {more:,} more faults." if more else "")
        return
    for name, total in result["totals"].items():
        adjusted = result["adjustments"].get(name)
        yield f"{name}: {total:.12g}" + (f", of which adjustments {adjusted:.12g}" if adjusted else "")
    yield f"All {result['rows']:,} rows hold." if result["rows"] else "The export has no rows."
    yield from result["notes"]
