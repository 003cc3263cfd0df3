"""What the generated pages of the reference share."""

from collections.abc import Iterable, Sequence


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A Markdown table. Each cell is put on one line."""
    lines = ([" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in (head, ["---"] * len(head), *rows))
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def title_of(service: str) -> str:
    return "Decision engine" if service == "decision-engine" else service.capitalize()
