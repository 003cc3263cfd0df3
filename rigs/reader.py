"""Runs the blocks of a page of the manual, as a reader would paste them.

A block is named by its heading and, after the first under that heading, its number: "Run a job", "Run a job 2".
Commands and files are numbered apart, and `text` blocks, which show output, are not counted.
"""

import re
import shlex
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from rigs.fleet import Fleet, Outcome, Program, open_fleet
from rigs.hub import PATIENCE_SECONDS
from rigs.ports import LOOPBACK, free_port
from rigs.waiting import until

CHECKOUT = Path(__file__).resolve().parents[1]

_FILES = {"csv", "dockerfile", "ini", "json", "markdown", "mermaid", "toml", "yaml"}
_HEADING_OR_BLOCK = re.compile(r"^#+ ([^\n]+)|^( *)```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def commands_of(page: str) -> dict[str, str]:
    """Each block that a reader would run, by name, as a shell script."""
    blocks = _named(block for block in _blocks(page) if block[1] not in {*_FILES, "text"})
    return {
        name: f"python -c {shlex.quote(text)}\n" if language == "python" else text
        for name, (language, text) in blocks.items()
    }


def files_of(page: str) -> dict[str, str]:
    """Each block that a reader would save, by name."""
    return {name: text for name, (_, text) in _named(block for block in _blocks(page) if block[1] in _FILES).items()}


def _blocks(page: str) -> Iterator[tuple[str, str, str]]:
    heading = ""
    for title, indent, language, text in _HEADING_OR_BLOCK.findall((CHECKOUT / page).read_text()):
        if title:
            heading = title
        else:
            yield heading, language, re.sub(f"^{indent}", "", text, flags=re.MULTILINE)


def _named(blocks: Iterator[tuple[str, str, str]]) -> dict[str, tuple[str, str]]:
    named, seen = {}, Counter[str]()
    for heading, language, text in blocks:
        seen[heading] += 1
        named[heading if seen[heading] == 1 else f"{heading} {seen[heading]}"] = language, text
    return named


class Reader:
    """Someone at a terminal in a fresh clone, with Lowtide's defaults."""

    def __init__(self, page: str, fleet: Fleet) -> None:
        self.fleet = fleet
        self.turn_to(page)
        [recipe] = re.findall(r"^run:.*\n\t\$\(BIN\)/(.+)\n\n", (CHECKOUT / "Makefile").read_text(), re.MULTILINE)
        self._up = f"exec lowtide up --port {fleet.ports['hub']} --engine-port {fleet.ports['decision-engine']}"
        self.instead = {
            "make run": recipe,
            "python3 -m venv .venv": ":",
            ". .venv/bin/activate": ":",
            "pip install .": ":",
            "pip install -e .": ":",
            "lowtide up": self._up,
            "lowtide serve operator": f"exec lowtide serve operator --port {free_port()}",
            "http://127.0.0.1:8080": fleet.url("hub"),
            "http://127.0.0.1:8081": fleet.url("decision-engine"),
        }
        """All that is changed in a block before it is run, in order. A test adds what its own servers need."""
        fleet.env["PATH"] = f"{Path(sys.executable).parent}:{fleet.env['PATH']}"
        for folder in ("deploy", "examples"):
            (fleet.folder / folder).symlink_to(CHECKOUT / folder)

    def turn_to(self, page: str) -> None:
        """Go on with another page, at the same terminals."""
        self._commands, self._files = commands_of(page), files_of(page)

    def up(self, *flags: str) -> Program:
        """Start `lowtide up`, for a page that takes it to be running."""
        server = self._served("up", self.fleet.spawn(f"{self._up} {shlex.join(flags)}"))
        if "--demo" in flags:  # it prints the link first
            until(lambda: len(self.fleet.hub.cluster_names()) == 3, PATIENCE_SECONDS, "the demo's clusters")
        return server

    def serve(self, name: str) -> Program:
        """Paste a block that ends in `lowtide up`, and wait until it serves."""
        return self._served(name, self.start(name))

    def start(self, name: str) -> Program:
        """Paste a block into a terminal of its own, and leave it running."""
        return self.fleet.spawn(self._script(name))

    def run(self, name: str, code: int = 0) -> Outcome:
        """Paste a block, and wait for its end. What it exports holds for later blocks."""
        exported = self.fleet.folder / "streams/exported"
        with closing(self.fleet.spawn(f"trap 'env -0 >{exported}' EXIT\n{self._script(name)}")) as shell:
            outcome = shell.wait()
        assert outcome.code == code, outcome
        assert "Traceback" not in outcome.err, outcome.err
        self.fleet.env = dict(each.split("=", 1) for each in exported.read_text().split("\0") if each)
        return outcome

    def save(self, name: str, file: str) -> Path:
        """Save a block of YAML, JSON or the like in the reader's folder."""
        return self.fleet.write(file, self._changed(self._files[name]))

    def _served(self, name: str, server: Program) -> Program:
        self.fleet.servers.setdefault(name, []).append(server)
        until(lambda: "Dashboard: " in server.out or not server.is_running(), PATIENCE_SECONDS, "the dashboard's link")
        assert server.is_running(), server.wait()
        return server

    def _script(self, name: str) -> str:
        script = self._changed(self._commands[name])
        for url in map(urlsplit, re.findall(r"https?://[^/\s'\"]+", script)):
            assert url.hostname == LOOPBACK, f"{name} names {url.geturl()}: put the test's own server in `instead`"
        return script

    def _changed(self, text: str) -> str:
        for written, instead in self.instead.items():
            text = text.replace(written, instead)
        return text


@contextmanager
def open_reader(page: str, **settings: object) -> Iterator[Reader]:
    """A reader of `page`, a path in the checkout, with nothing running yet. `settings` join their environment."""
    with open_fleet(["/bin/sh", "-ec"], **{"LOWTIDE_URL": None, "LOWTIDE_SLOT_SECONDS": None} | settings) as fleet:
        yield Reader(page, fleet)
