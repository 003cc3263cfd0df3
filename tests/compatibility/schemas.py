"""Lowtide's interfaces as the code gives them now, compared with those of the last release.

`make schemas` writes the documents in `schemas/` and their page in the manual, unless there is a break that the
changelog does not list.
With `--release`, it also records every interface in `released/`.
"""

import argparse
import asyncio
import json
import pkgutil
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic.json_schema import models_json_schema

from lowtide import messages
from rigs import api_reference
from tests.compatibility import changelog, commands, crds, python_names
from tests.compatibility.breaks import api_breaks, message_breaks
from tests.compatibility.site import open_site

FOLDER = Path(__file__).parents[2] / "schemas"
RELEASED = Path(__file__).parent / "released"
CHANGELOG = FOLDER.parent / "CHANGELOG.md"
PUBLISHED = ("hub.openapi.json", "engine.openapi.json", "messages.json")
BREAKS = {
    "hub.openapi.json": api_breaks,
    "engine.openapi.json": api_breaks,
    "messages.json": message_breaks,
    "commands.json": commands.breaks,
    "crds.json": crds.breaks,
    "python.json": python_names.breaks,
}


def message_kinds() -> list[type]:
    """Every event and every call, by topic."""
    modules = [import_module(found.name) for found in pkgutil.iter_modules(messages.__path__, "lowtide.messages.")]
    kinds = {kind for module in modules for kind in vars(module).values() if isinstance(kind, type)}
    return sorted((kind for kind in kinds if hasattr(kind, "topic")), key=lambda kind: kind.topic)


def committed(name: str) -> dict:
    return json.loads((FOLDER / name).read_text())


def released(name: str) -> dict:
    return json.loads((RELEASED / name).read_text())


async def current() -> dict[str, dict]:
    with TemporaryDirectory() as folder:
        async with open_site(Path(folder)) as site:
            hub, engine = [(await http.get("/openapi.json")).json() for http in (site.hub.http, site.engine)]
    python = python_names.described({*python_names.shown(), *released("python.json")})
    return dict(zip(BREAKS, (hub, engine, _messages(), commands.described(), crds.described(), python), strict=True))


def _messages() -> dict:
    parts = {
        kind.topic: {"call": kind, "reply": kind.reply_type()} if issubclass(kind, messages.Call) else {"event": kind}
        for kind in message_kinds()
    }
    references, definitions = models_json_schema(
        [(model, "validation") for models in parts.values() for model in models.values()]
    )
    by_topic = {
        topic: {part: references[model, "validation"] for part, model in models.items()}
        for topic, models in parts.items()
    }
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "messages": by_topic, **definitions}


def objection(documents: dict[str, dict]) -> str:
    """What breaks and is not in the changelog, with the entries to write. Empty if there is nothing."""
    breaks = [each for name, document in documents.items() for each in BREAKS[name](released(name), document)]
    unlisted = changelog.unlisted(breaks, CHANGELOG.read_text())
    return changelog.advice(unlisted) if unlisted else ""


def write(documents: dict[str, dict], *, is_release: bool = False) -> None:
    if found := objection(documents):
        sys.exit(f"Nothing was written. {found}")
    for name, document in documents.items():
        text = json.dumps(document, indent=1, ensure_ascii=False) + "\n"
        if name in PUBLISHED:
            (FOLDER / name).write_text(text)
        if is_release:
            (RELEASED / name).write_text(text)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", action="store_true")
    is_release = parser.parse_args().release
    write(asyncio.run(current()), is_release=is_release)
    api_reference.PAGE.write_text(api_reference.page())
