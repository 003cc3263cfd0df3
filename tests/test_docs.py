import re
from pathlib import Path

from lowtide_cli.services import SERVICES

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_settings_page_lists_exactly_the_settings():
    listed = set(re.findall(r"^\| `LOWTIDE_(\w+)`", (ROOT / "docs/settings.md").read_text(), re.MULTILINE))
    assert listed == {name.upper() for service in SERVICES.values() for name in service.settings_type.model_fields}


def test_links_between_pages_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
