"""No refusal shows a regular expression."""

import ast
from pathlib import Path

import pytest
from pydantic import BaseModel, Field

from lowtide.errors import Refusal
from lowtide.parsing import parse
from lowtide_hub.manifests.objects import Metadata

CHECKOUT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("prefix", "cause"), [("Nightly-", "has 'N'"), ("a_b", "has '_'"), ("-a", "starts with '-'"), ("a..b", "has '..'")]
)
def test_a_bad_generate_name_is_refused_with_its_cause(prefix, cause):
    with pytest.raises(Refusal) as refusal:
        parse(Metadata, {"generateName": prefix})
    assert f"generateName: {cause}, which Kubernetes does not allow" in str(refusal.value)


def test_the_pattern_of_a_plug_in_is_not_shown():
    class Options(BaseModel):
        name: str = Field(pattern="^[a-z]+$")

    with pytest.raises(Refusal) as refusal:
        parse(Options, {"name": "1"})
    assert "[a-z]" not in str(refusal.value)


def test_every_field_of_a_set_form_has_words_of_its_own():
    texts = {
        path: path.read_text() for top in ("cli", "lowtide", "services") for path in (CHECKOUT / top).rglob("*.py")
    }
    nodes = ((path, node) for path, text in texts.items() if "pattern=" in text for node in ast.walk(ast.parse(text)))
    found = [path for path, node in nodes if isinstance(node, ast.keyword) and node.arg == "pattern"]
    assert not found, "Use `shaped_like` in place of `pattern=`"
