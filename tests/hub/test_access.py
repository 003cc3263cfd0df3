"""Every route against every role, by token and by sign-on. All that the paths name is the team red's."""

from pathlib import Path

import pytest
from fastapi.routing import iter_route_contexts

from lowtide.messages.traffic import ReadTraffic, TrafficRead
from lowtide_hub.api.examples import WINDOW
from rigs.issuer import open_issuer
from rigs.routes_reference import page
from rigs.waiting import eventually
from tests.cpu_scheduler.fakes import host_report
from tests.hub.conftest import TOKEN, on_sqlite
from tests.hub.ensembles.simulation import body, group, member
from tests.hub.makers import NOON, after, cluster_body
from tests.hub.sign_on.makers import log_in, trusting

JOB = {"cpu": 1, "mem_gb": 1, "deadline_minutes": 600}
ROLES = ("stranger", "team", "another team", "auditor", "admin")
DOCS = Path(__file__).parents[2] / "docs/reference/routes.md"

# Route: its body, then the status for each of ROLES. They run in this order. DOCS is generated from them.
MATRIX = {
    "GET /": (None, 200, 200, 200, 200, 200),
    "GET /assets/{file}": (None, 200, 200, 200, 200, 200),
    "GET /docs": (None, 200, 200, 200, 200, 200),
    "GET /docs/{name}": (None, 200, 200, 200, 200, 200),
    "GET /openapi.json": (None, 200, 200, 200, 200, 200),
    "GET /healthz": (None, 200, 200, 200, 200, 200),
    "GET /readyz": (None, 200, 200, 200, 200, 200),
    "GET /metrics": (None, 200, 200, 200, 200, 200),
    "POST /hub/appwrappers": (JOB, 401, 201, 201, 403, 201),
    "POST /hub/batches": ({"appwrappers": [JOB]}, 401, 200, 200, 403, 200),
    "POST /hub/quote": (JOB, 401, 200, 200, 403, 200),
    "GET /hub/appwrappers": (None, 401, 200, 200, 200, 200),
    "GET /hub/appwrappers/{job_id}": (None, 401, 200, 404, 200, 200),
    "GET /hub/appwrappers/{job_id}/events": (None, 401, 200, 404, 200, 200),
    "GET /hub/appwrappers/{job_id}/logs": (None, 401, 200, 404, 200, 200),
    "PATCH /hub/appwrappers/{job_id}": ({"deadline_minutes": 700}, 401, 200, 404, 403, 200),
    "POST /hub/appwrappers/{job_id}/start-now": (None, 401, 403, 404, 403, 200),
    "GET /hub/appwrappers/{job_id}/pipeline": (None, 401, 200, 404, 200, 200),
    "POST /hub/appwrappers/{job_id}/retry": (None, 401, 409, 404, 403, 409),
    "POST /hub/appwrappers/cancel": ({"project": "none"}, 401, 200, 200, 403, 200),
    "PUT /hub/appwrappers/{job_id}/sighting": ({}, 401, 403, 403, 403, 409),
    "DELETE /hub/appwrappers/{job_id}": (None, 401, 200, 404, 403, 200),
    "POST /hub/ensembles": (body(), 401, 201, 201, 403, 201),
    "GET /hub/ensembles": (None, 401, 200, 200, 200, 200),
    "GET /hub/ensembles/{name}": (None, 401, 200, 404, 200, 200),
    "GET /hub/ensembles/{name}/events": (None, 401, 200, 404, 200, 200),
    "POST /hub/ensembles/{name}/jobs": ({"jobs": [group("more", command=["true"])]}, 401, 200, 404, 403, 200),
    "POST /hub/ensembles/{name}/pause": (None, 401, 200, 404, 403, 200),
    "POST /hub/ensembles/{name}/resume": (None, 401, 200, 404, 403, 200),
    "DELETE /hub/ensembles/{name}": (None, 401, 200, 404, 403, 200),
    "POST /hub/schedule": (None, 401, 403, 403, 403, 200),
    "GET /hub/stats": (None, 401, 200, 200, 200, 200),
    "GET /hub/fleet": (None, 401, 200, 200, 200, 200),
    "GET /hub/traffic": (None, 401, 403, 403, 200, 200),
    "GET /hub/report": (None, 401, 200, 200, 200, 200),
    "GET /hub/report/runs": (None, 401, 200, 200, 200, 200),
    "GET /hub/report/months": (None, 401, 200, 200, 200, 200),
    "POST /hub/report/months/{month}/close": (None, 401, 403, 403, 403, 200),
    "POST /hub/sessions": (None, 401, 201, 201, 401, 201),  # only a token opens one
    "DELETE /hub/sessions": (None, 401, 204, 204, 204, 204),
    "GET /hub/sign-on": (None, 200, 200, 200, 200, 200),
    "POST /hub/sign-on/browser": ({"redirect_uri": "https://hub/"}, *[200] * 5),
    "POST /hub/sign-on/browser/finish": ({}, *[422] * 5),
    "POST /hub/sign-on/device": (None, *[200] * 5),
    "POST /hub/sign-on/device/finish": ({"device_code": "a"}, *[202] * 5),
    "GET /hub/restore": (None, 401, 200, 200, 200, 200),
    "POST /hub/restore/confirm": ({}, 401, 403, 403, 403, 200),
    "POST /hub/restore/cancel": ({}, 401, 403, 403, 403, 200),
    "GET /hub/audit": (None, 401, 200, 200, 200, 200),
    "GET /hub/whoami": (None, 401, 200, 200, 200, 200),
    "GET /hub/release": (None, 401, 200, 200, 200, 200),
    "POST /hub/release": ({}, 401, 403, 403, 403, 200),
    "DELETE /hub/release": (None, 401, 403, 403, 403, 200),
    "POST /hub/clusters": (cluster_body("new"), 401, 403, 403, 403, 201),
    "GET /hub/clusters": (None, 401, 200, 200, 200, 200),
    "GET /hub/clusters/{name}": (None, 401, 200, 404, 200, 200),
    "GET /hub/clusters/{name}/adopted": (None, 401, 403, 403, 200, 200),
    "PUT /hub/clusters/{name}/queues": ({"queues": {}}, 401, 403, 403, 403, 204),
    "GET /hub/workloads": (None, 401, 403, 403, 200, 200),
    "PUT /hub/clusters/{name}": (cluster_body("red"), 401, 403, 403, 403, 200),
    "PATCH /hub/clusters/{name}": ({}, 401, 403, 403, 403, 200),
    "POST /hub/clusters/{name}/maintenance": (WINDOW, 401, 403, 403, 403, 200),
    "DELETE /hub/clusters/{name}/maintenance": (None, 401, 403, 403, 403, 200),
    "DELETE /hub/clusters/{name}": (None, 401, 403, 403, 403, 204),
    "GET /hub/meters": (None, 401, 403, 403, 200, 200),
    "GET /hub/hosts": (None, 401, 403, 403, 200, 200),
    "GET /hub/hosts/{name}": (None, 401, 403, 403, 200, 200),
    "DELETE /hub/hosts/{name}": (None, 401, 403, 403, 403, 204),
    "POST /hub/teams/{name}/tokens": (None, 401, 403, 403, 403, 201),
    "DELETE /hub/teams/{name}/tokens": (None, 401, 403, 403, 403, 204),
    **{
        route.replace("KIND", kind): expected
        for kind in ("scaling-groups", "folders", "teams")
        for route, expected in {
            "POST /hub/KIND": ({"name": "new"}, 401, 403, 403, 403, 201),
            "GET /hub/KIND": (None, 401, 200, 200, 200, 200),
            "GET /hub/KIND/{name}": (None, 401, 200, 404, 200, 200),
            "PUT /hub/KIND/{name}": ({}, 401, 403, 403, 403, 200),
            "PATCH /hub/KIND/{name}": ({}, 401, 403, 403, 403, 200),
            "DELETE /hub/KIND/{name}": (None, 401, 403, 403, 403, 204),
        }.items()
    },
}


@pytest.fixture
def issuer():
    with open_issuer(NOON) as opened:
        begun = {"device_code": "a", "user_code": "A", "verification_uri": opened.url, "expires_in": 600}
        opened.answers["/device_authorization"] = begun
        yield opened


@pytest.fixture
def hub_settings(request, tmp_path, issuer):
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    return trusting(issuer.url, data_dir=tmp_path, database_url=url)


@on_sqlite
async def test_every_route_has_a_row(hub):
    routes = set()
    for route in iter_route_contexts(hub.app.routes):
        methods = route.methods and route.methods - {"HEAD"}
        routes |= {f"{method} {route.path}" for method in methods} if methods else {f"GET {route.path}/{{file}}"}
    assert routes == set(MATRIX)


def test_the_docs_give_the_same_table():
    assert DOCS.read_text() == page(ROLES, MATRIX), "Run `python -m tests.hub.test_access`"


# The team and the admin both change what the paths name, so each has a hub of its own.
@pytest.mark.parametrize(
    ("hub_settings", "has_signed_in", "roles"),
    [
        ("postgresql", False, ("stranger", "another team", "admin")),
        ("sqlite", False, ("team",)),
        ("sqlite", True, ("another team", "auditor", "admin")),
        ("sqlite", True, ("team",)),
    ],
    indirect=["hub_settings"],
)
async def test_every_route_answers_each_role_as_expected(hub, issuer, has_signed_in, roles):
    red, blue = [await hub.add_team(name, groups=[name]) for name in ("red", "blue")]
    hub.engine.start = after(60)
    await hub.add("clusters", **cluster_body("red"))
    await hub.add("scaling-groups", "default", clusters=["gb"])
    await hub.add("scaling-groups", "red", clusters=["red"], teams=["red"])
    await hub.add("folders", "red", teams=["red"])
    # With its only cluster cordoned, the job goes on waiting whatever is done to it.
    await hub.call("PATCH", "clusters/red", {"cordoned": True})
    (await hub.submit_as(red, "red", scaling_group="red", **JOB)).raise_for_status()
    ensemble = body(members=[member(cluster="red")], name="red", scaling_group="red")
    (await hub.call("POST", "ensembles", ensemble, red)).raise_for_status()

    async def no_traffic(_request):
        return TrafficRead(services=())

    await hub.bus.serve(ReadTraffic, no_traffic)

    async def red_has_reported():
        return (await hub.get("hosts"))["hosts"]

    await hub.bus.publish(host_report("red", hub.now))
    await eventually(red_has_reported)

    async def red_has_ended():
        return (await hub.call("GET", "ensembles/red")).json()["status"]["completion_time"]

    tokens = {"team": red, "another team": blue, "admin": TOKEN}
    groups = {"team": "red", "another team": "blue", "auditor": "auditors", "admin": "admins"}

    async def headers_of(role, *, as_session):
        if role == "stranger":
            return {}
        token = issuer.jwt("ada", groups[role]) if has_signed_in else tokens[role]
        if as_session:
            opening = (
                log_in(hub, issuer, "ada", groups[role]) if has_signed_in else hub.call("POST", "sessions", token=token)
            )
            token = (await opening).json()["token"]
        issuer.answers["/token"] = {"error": "authorization_pending"}
        return {"Authorization": f"Bearer {token}"}

    del hub.http.headers["Authorization"]
    answers, expected = {}, {}
    for route, (sent, *statuses) in MATRIX.items():
        method, path = (
            route.format(job_id="red", name="red", month="2029-12", file="app.js")
            .replace("docs/red", "docs/start.js")
            .split()
        )
        if route == "DELETE /hub/teams/{name}":  # refused until the cancelled ensemble has ended
            await eventually(red_has_ended)
        for role in roles:
            headers = await headers_of(role, as_session=route == "DELETE /hub/sessions")
            reply = await hub.http.request(method, path, json=sent, headers=headers)
            answers[route, role], expected[route, role] = reply.status_code, statuses[ROLES.index(role)]
            assert reply.is_success or reply.headers["content-type"] == "application/problem+json"
    assert answers == expected | {("POST /hub/sessions", role): 401 for role in roles if has_signed_in}


if __name__ == "__main__":
    DOCS.write_text(page(ROLES, MATRIX))
