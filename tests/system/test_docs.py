import re
from pathlib import Path

import pytest

from lowtide_cli.serving.services import SERVICES
from rigs import api_reference, events_reference, metrics_reference, settings_reference

ROOT = Path(__file__).parents[2]
DOCS = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("examples/*/*.md")), *DOCS]


@pytest.mark.parametrize(
    ("name", "generator"),
    [("settings", settings_reference), ("metrics", metrics_reference), ("events", events_reference)],
)
def test_a_generated_page_says_what_the_source_does(name, generator):
    page = f"docs/reference/{name}.md"
    assert (ROOT / page).read_text() == generator.page(), f"Run `python -m {generator.__name__} {page}`"


def test_every_setting_says_what_it_means():
    fields = (field for service in SERVICES.values() for field in service.settings_type.model_fields.items())
    assert [name for name, field in fields if not field.description] == []


def test_the_architecture_page_draws_and_describes_every_service():
    _, diagram, rest = (
        (ROOT / "docs/design/architecture.md").read_text().replace("decision engine", "decision-engine").split("```")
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
