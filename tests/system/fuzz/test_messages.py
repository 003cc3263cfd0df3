"""A damaged message is known for malformed, or is sound enough to be sent on as it was read."""

import asyncio
import gzip
import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowtide import calls, messages
from lowtide.bus.packets import Malformed, Packet, unpack
from tests.compatibility.schemas import message_kinds
from tests.system.fuzz.damage import damaged_bytes, damaged_text, fuzzed

SCALARS = {"date-time": "2030-01-31T18:00:00Z", "string": "1", "integer": 1, "number": 1.0, "boolean": False}
LATER = "2030-01-31T19:00:00Z"


def filled_in(schema, definitions):
    """A value with every field, even the optional ones."""
    if "$ref" in schema:
        return filled_in(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return filled_in(choices[0], definitions)
    if "enum" in schema or "const" in schema:
        return schema.get("enum", [schema.get("const")])[0]
    if schema.get("type") == "array":
        return [filled_in(each, definitions) for each in schema.get("prefixItems") or [schema["items"]]]
    if schema.get("type") == "object":
        others = schema.get("additionalProperties")
        fields = schema.get("properties") or ({"1": others} if isinstance(others, dict) else {})
        value = {name: filled_in(each, definitions) for name, each in fields.items()}
        return value | {"end": LATER} if value.get("end") == SCALARS["date-time"] else value
    return SCALARS.get(schema.get("format")) or SCALARS.get(schema.get("type"))


def sample_of(model):
    schema = model.model_json_schema()
    return json.dumps(filled_in(schema, schema.get("$defs"))).replace('": ', '" : ')


KINDS = message_kinds()
SAMPLES = {
    model: sample_of(model)
    for model in (*KINDS, *(kind.reply_type() for kind in KINDS if issubclass(kind, messages.Call)))
}
CALL = calls.Call("router", 1, 50, 1.9e9, 1.9e9 + 60, "POST", b"/a?b", [(b"host", b"shop")], b"body")
REPLIES = [calls.Reply(1, 200, [(b"etag", b"x")], b"body")]


def read(model, body, gzipped=False):
    return asyncio.run(unpack(Packet("test", body, gzipped), model))


@pytest.mark.parametrize("model", SAMPLES, ids=lambda model: model.__name__)
def test_each_sample_is_read_while_it_is_whole(model):
    assert isinstance(read(model, SAMPLES[model].encode()), model)


@fuzzed
@given(st.sampled_from(list(SAMPLES)), st.data())
def test_events_calls_and_replies_on_the_bus(model, data):
    text, gzipped = SAMPLES[model], data.draw(st.booleans())
    pack = gzip.compress if gzipped else bytes
    bodies = damaged_text([text]).map(str.encode).map(pack) | damaged_bytes(st.just(pack(text.encode())))
    try:
        message = read(model, data.draw(bodies), gzipped)
    except Malformed:
        return
    assert read(model, message.model_dump_json().encode()) == message


@fuzzed
@given(st.sampled_from([(calls.decode_call, CALL), (calls.decode_replies, REPLIES)]), st.data())
def test_routed_calls_and_replies(sample, data):
    decode, whole = sample
    try:
        decoded = decode(data.draw(damaged_bytes(st.just(calls.encode(whole)))))
    except (msgspec.DecodeError, UnicodeDecodeError):
        return
    assert calls.encode(decode(calls.encode(decoded))) == calls.encode(decoded)
