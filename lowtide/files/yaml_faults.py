"""Says why a text is not YAML, in its writer's terms. The parser says only what it expected, often a line too late."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from lowtide.files.yaml_text import MixedIndentError, RepeatedKeyError, with_spaces

_TAB_IN_INDENT = re.compile(r"(?: |- )*\t(?=\s*[^\s#])")
_KEY_AND_VALUE = re.compile(r"""\s*(?:-\s+)*(?:"[^"]*"|'[^']*'|[^:#]+?)\s*:\s+\S""")
_OF_STRUCTURE = (
    "not allowed in this context",
    "did not find expected key",
    "expected '-'",
    "expected <document start>",
)
_QUOTE_IT = "Put the value in quotes"


class Cause(NamedTuple):
    place: str
    problem: str
    suggestion: str


def cause_of(error: Exception, text: str) -> Cause:
    text = text.lstrip("\ufeff")
    if isinstance(error, yaml.reader.ReaderError):
        line = text.encode()[: error.position].count(b"\n") + 1
        return Cause(f"line {line}", "is not YAML: it has a control character", "Remove it")
    mark, problem = getattr(error, "problem_mark", None), str(getattr(error, "problem", error))
    if isinstance(error, RepeatedKeyError):
        return Cause(_place(mark), f"the key {problem}", "Keep one, or put --- between documents")
    if mark and isinstance(error, yaml.MarkedYAMLError):
        mark, problem, suggestion = _diagnosed(error, text)
        return Cause(_place(mark), f"is not YAML: {problem}", suggestion)
    return Cause("", f"is not YAML: {problem}", "Mend the syntax")


class _Mark(NamedTuple):
    line: int
    column: int


def _place(mark: Any) -> str:
    return f"line {mark.line + 1}, column {mark.column + 1}"


def _diagnosed(error: Any, text: str) -> tuple[Any, str, str]:
    """Where the fault is, what it is, and how to mend it."""
    mark, problem = error.problem_mark, error.problem
    lines = re.split("\r\n|[\n\r\x85\u2028\u2029]", text)
    before = lines[mark.line][: mark.column] if mark.line < len(lines) else ""
    is_of_structure = any(each in problem for each in _OF_STRUCTURE)
    if problem.startswith("mapping values") and _KEY_AND_VALUE.match(before):
        return mark, "a value has a colon and a space in it", _QUOTE_IT
    if problem.startswith("block sequence") and before.rstrip().endswith(":"):
        return mark, "a list starts on the line of its key", "Start it on the next line, or put the value in quotes"
    if is_of_structure and before.rstrip().endswith(("'", '"')):
        return mark, "text follows a closing quote", "Put the whole value in one pair of quotes"
    is_mixed = isinstance(error, MixedIndentError)
    if (is_mixed or is_of_structure or "a tab" in problem) and (tab := _last_tab(text, lines, mark.line)):
        return tab, problem if is_mixed else "it is indented with a tab", "Indent with spaces only"
    if problem.startswith("mapping values"):
        problem = "it is indented under a line that has a value already, or that lacks its colon"
        return mark, problem, "Line it up with the keys beside it, and check the line above"
    if is_of_structure:
        return mark, "it does not line up with the keys or items above it", "Check its indentation, and any '- '"
    return _of_one_value(error)


def _of_one_value(error: Any) -> tuple[Any, str, str]:
    mark, began, problem, context = error.problem_mark, error.context_mark, error.problem, error.context or ""
    if "expected ':'" in problem:
        return began, "it is no key and no item", "Write it as in `key: value`, with a space after the colon"
    if "quoted scalar" in context and problem.startswith("found unexpected"):
        return began, "a quote opens here and is never closed", "Close it"
    if "quoted scalar" in context:
        return mark, "a backslash in double quotes starts an escape that is not known", "Use single quotes"
    if "flow" in context and "expected ','" in problem:
        return began, "a bracket opens here and is not closed, or a comma is missing in it", "Add it"
    if "cannot start any token" in problem:
        return mark, "a value starts with a character that YAML reserves, such as @, % or `", _QUOTE_IT
    return mark, problem, "Mend the syntax"


def _last_tab(text: str, lines: list[str], last: int) -> _Mark | None:
    """The nearest one that indents a line up to the `last`. Within quotes or a block, a tab is only text."""
    within: set[int] = set()
    with suppress(yaml.YAMLError):
        for token in yaml.scan(with_spaces(text), yaml.CSafeLoader):
            if token.start_mark.line >= last:
                break
            if isinstance(token, yaml.ScalarToken) and token.style:
                within.update(range(token.start_mark.line + 1, token.end_mark.line + (token.style in "'\"")))
    tabs = ((row, _TAB_IN_INDENT.match(lines[row])) for row in reversed(range(min(last + 1, len(lines)))))
    return next((_Mark(row, tab.end() - 1) for row, tab in tabs if tab and row not in within), None)
