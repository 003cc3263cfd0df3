"""A waiting job is stored without its defaults, so a default that changed would change jobs that are already stored."""

import json
from pathlib import Path

from lowtide_hub.jobs.model import Job

PINNED = Path(__file__).with_name("stored_defaults.json")
ALWAYS_WHOLE = ("attempts", "baseline", "receipt", "earlier_receipt")


def defaults_of(model):
    """Each default that a document may leave out, as in `{"Job.hurried": False}`."""
    schema = model.model_json_schema(by_alias=False)
    found, todo = {}, [(model.__name__, schema)]
    for name, type_ in todo:
        for field, about in type_.get("properties", {}).items():
            if field not in type_.get("required", ()):
                found[f"{name}.{field}"] = about.get("default", {})  # a factory makes an empty dict
            if type_ is not schema or field not in ALWAYS_WHOLE:
                said = json.dumps(about)
                todo += [each for each in schema["$defs"].items() if f'/{each[0]}"' in said and each not in todo]
    return found


def test_no_default_that_is_left_out_of_a_stored_job_changes():
    """To change one, migrate the documents that lack it first. Pin a new one by adding it to the file."""
    assert defaults_of(Job) == json.loads(PINNED.read_text())
