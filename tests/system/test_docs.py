import re
from pathlib import Path

import pytest

from lowtide import messages
from lowtide_cli.serving.services import SERVICES
from rigs import api_reference
from tests.compatibility.schemas import message_kinds

ROOT = Path(__file__).parents[2]
DOCS = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("examples/*/*.md")), *DOCS]


def test_the_settings_page_lists_exactly_the_settings():
    listed = set(re.findall(r"^\| `LOWTIDE_(\w+)`", (ROOT / "docs/settings.md").read_text(), re.MULTILINE))
    assert listed == {name.upper() for service in SERVICES.values() for name in service.settings_type.model_fields}


@pytest.mark.parametrize(("heading", "base"), [("Events", messages.Event), ("Calls", messages.Call)])
def test_the_events_page_lists_exactly_what_travels_on_the_bus(heading, base):
    section = (ROOT / "docs/events.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    first_cells = " ".join(re.findall(r"^\| (`[^|]+)", section, re.MULTILINE))

    topics = {kind.topic for kind in message_kinds() if issubclass(kind, base)}
    assert set(re.findall(r"`([^`]+)`", first_cells)) == topics


def test_the_architecture_page_draws_and_describes_every_service():
    _, diagram, rest = (
        (ROOT / "docs/architecture.md").read_text().replace("decision engine", "decision-engine").split("```")
    )
    assert [name for name in SERVICES if name not in diagram or f"\n| {name} |" not in rest] == []


def test_the_page_of_the_apis_fields_is_current():
    assert api_reference.PAGE.read_text() == api_reference.page(), "Run `python -m rigs.api_reference`"


def test_links_to_headings_lead_to_one():
    def anchors(page):
        headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    links = [(page, *link) for page in PAGES for link in re.findall(r"\]\(([\w./-]*)#([^)]+)\)", page.read_text())]
    assert links
    assert [
        (page.name, path, anchor)
        for page, path, anchor in links
        if anchor not in anchors(page.parent / (path or page.name))
    ] == []


def test_links_between_pages_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_the_index_leads_to_every_page():
    index = ROOT / "docs/README.md"
    linked = {index.parent / link for link in re.findall(r"\]\(([^)#]+)", index.read_text())}
    assert [page for page in DOCS if page not in {index, *linked}] == []
