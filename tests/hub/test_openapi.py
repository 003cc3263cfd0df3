"""No input is answered with a 5xx, on PostgreSQL, which is the stricter store.

For a longer run, give Schemathesis more, as in LOWTIDE_TEST_SCHEMATHESIS="--max-examples 100".
"""

import asyncio
import os
import re
import sys
from pathlib import Path

import pytest

from lowtide.messages.traffic import ReadTraffic, TrafficRead
from lowtide_cli.serving.server import listen, serving
from rigs.ports import LOOPBACK
from tests.hub.conftest import TOKEN, on_postgresql

SHORT_RUN = "--phases fuzzing --max-examples 3 --seed 1"

# A valid `wait` would hold a request for up to an hour.
CONFIG = """
[parameters]
"query.wait" = 0
"""


@pytest.fixture(autouse=True)
async def engine_with_no_traffic(hub):
    async def read(_request):
        return TrafficRead(services=())

    await hub.bus.serve(ReadTraffic, read)


@on_postgresql
async def test_odd_text_in_any_path_or_query_value_is_no_server_error(hub):
    await hub.add_team("a")
    await hub.submit("a")
    paths, asked = (await hub.http.get("/openapi.json")).json()["paths"], 0
    for path, method, parameter in (
        (path, method, parameter)
        for path, methods in paths.items()
        for method, operation in methods.items()
        for parameter in operation.get("parameters", ())
    ):
        for odd in ("a%00b", "%ED%A0%80", "nan", "9" * 30):
            in_path = parameter["in"] == "path"
            url = re.sub(r"{\w+}", odd if in_path else "a", path) + ("" if in_path else f"?{parameter['name']}={odd}")
            assert (await hub.http.request(method, url, json={})).status_code < 500, (method, url)
            asked += 1
    assert asked > 100


@on_postgresql
@pytest.mark.timeout(3600 if "LOWTIDE_TEST_SCHEMATHESIS" in os.environ else 300)
async def test_schemathesis_finds_no_server_error(hub, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    listener = listen(LOOPBACK, 0)
    async with serving(hub.app, listener):
        run = await asyncio.create_subprocess_exec(
            Path(sys.executable).with_name("schemathesis"),
            *("run", f"http://{LOOPBACK}:{listener.getsockname()[1]}/openapi.json"),
            *("--header", f"Authorization: Bearer {TOKEN}", "--checks", "not_a_server_error"),
            *("--request-timeout", "60", "--suppress-health-check", "too_slow"),
            *os.environ.get("LOWTIDE_TEST_SCHEMATHESIS", SHORT_RUN).split(),
            cwd=tmp_path,
        )
        try:
            assert await run.wait() == 0
        finally:
            if run.returncode is None:
                run.kill()
