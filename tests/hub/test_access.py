"""Every route, against no token, another team's token and the admin's. All that the paths name is the team red's."""

from lowtide.messages.traffic import ReadTraffic, TrafficRead
from rigs.waiting import eventually
from tests.cpu_scheduler.fakes import host_report
from tests.hub.conftest import TOKEN, on_postgresql, on_sqlite
from tests.hub.ensembles.simulation import body, group, member
from tests.hub.makers import after, cluster_body

JOB = {"cpu": 1, "mem_gb": 1, "deadline_minutes": 600}

# Route: its body, then the status with no token, with the team blue's and with the admin's. They run in this order.
MATRIX = {
    "GET /healthz": (None, 200, 200, 200),
    "GET /readyz": (None, 200, 200, 200),
    "GET /metrics": (None, 200, 200, 200),
    "POST /hub/appwrappers": (JOB, 401, 201, 201),
    "POST /hub/batches": ({"appwrappers": [JOB]}, 401, 200, 200),
    "POST /hub/quote": (JOB, 401, 200, 200),
    "GET /hub/appwrappers": (None, 401, 200, 200),
    "GET /hub/appwrappers/{job_id}": (None, 401, 404, 200),
    "GET /hub/appwrappers/{job_id}/events": (None, 401, 404, 200),
    "GET /hub/appwrappers/{job_id}/logs": (None, 401, 404, 200),
    "PATCH /hub/appwrappers/{job_id}": ({"deadline_minutes": 700}, 401, 404, 200),
    "POST /hub/appwrappers/{job_id}/start-now": (None, 401, 404, 200),
    "GET /hub/appwrappers/{job_id}/pipeline": (None, 401, 404, 200),
    "POST /hub/appwrappers/{job_id}/retry": (None, 401, 404, 409),
    "PUT /hub/appwrappers/{job_id}/sighting": ({}, 401, 403, 409),
    "DELETE /hub/appwrappers/{job_id}": (None, 401, 404, 200),
    "POST /hub/ensembles": (body(), 401, 201, 201),
    "GET /hub/ensembles": (None, 401, 200, 200),
    "GET /hub/ensembles/{name}": (None, 401, 404, 200),
    "GET /hub/ensembles/{name}/events": (None, 401, 404, 200),
    "POST /hub/ensembles/{name}/jobs": ({"jobs": [group()]}, 401, 404, 200),
    "POST /hub/ensembles/{name}/pause": (None, 401, 404, 200),
    "POST /hub/ensembles/{name}/resume": (None, 401, 404, 200),
    "DELETE /hub/ensembles/{name}": (None, 401, 404, 200),
    "POST /hub/schedule": (None, 401, 403, 200),
    "GET /hub/stats": (None, 401, 200, 200),
    "GET /hub/fleet": (None, 401, 200, 200),
    "GET /hub/traffic": (None, 401, 403, 200),
    "GET /hub/report": (None, 401, 200, 200),
    "GET /hub/report/runs": (None, 401, 200, 200),
    "GET /hub/report/months": (None, 401, 200, 200),
    "POST /hub/report/months/{month}/close": (None, 401, 403, 200),
    "POST /hub/sessions": (None, 401, 201, 201),
    "DELETE /hub/sessions": (None, 401, 404, 404),  # a token is no session
    "GET /hub/sign-on": (None, 200, 200, 200),
    "POST /hub/sign-on/browser": (None, 404, 404, 404),
    "POST /hub/sign-on/browser/finish": (None, 404, 404, 404),
    "POST /hub/sign-on/device": (None, 404, 404, 404),
    "POST /hub/sign-on/device/finish": (None, 404, 404, 404),
    "GET /hub/restore": (None, 401, 200, 200),
    "POST /hub/restore/confirm": ({}, 401, 403, 200),
    "POST /hub/restore/cancel": ({}, 401, 403, 200),
    "GET /hub/audit": (None, 401, 200, 200),
    "GET /hub/whoami": (None, 401, 200, 200),
    "GET /hub/release": (None, 401, 200, 200),
    "POST /hub/release": ({}, 401, 403, 200),
    "DELETE /hub/release": (None, 401, 403, 200),
    "POST /hub/clusters": (cluster_body("new"), 401, 403, 201),
    "GET /hub/clusters": (None, 401, 200, 200),
    "GET /hub/clusters/{name}": (None, 401, 404, 200),
    "GET /hub/clusters/{name}/adopted": (None, 401, 403, 200),
    "PUT /hub/clusters/{name}/queues": ({"queues": {}}, 401, 403, 204),
    "GET /hub/workloads": (None, 401, 403, 200),
    "PUT /hub/clusters/{name}": (cluster_body("red"), 401, 403, 200),
    "PATCH /hub/clusters/{name}": ({}, 401, 403, 200),
    "DELETE /hub/clusters/{name}": (None, 401, 403, 204),
    "GET /hub/meters": (None, 401, 403, 200),
    "GET /hub/hosts": (None, 401, 403, 200),
    "GET /hub/hosts/{name}": (None, 401, 403, 200),
    "DELETE /hub/hosts/{name}": (None, 401, 403, 204),
    "POST /hub/teams/{name}/tokens": (None, 401, 403, 201),
    "DELETE /hub/teams/{name}/tokens": (None, 401, 403, 204),
    **{
        route.replace("KIND", kind): expected
        for kind in ("scaling-groups", "folders", "teams")
        for route, expected in {
            "POST /hub/KIND": ({"name": "new"}, 401, 403, 201),
            "GET /hub/KIND": (None, 401, 200, 200),
            "GET /hub/KIND/{name}": (None, 401, 404, 200),
            "PUT /hub/KIND/{name}": ({}, 401, 403, 200),
            "PATCH /hub/KIND/{name}": ({}, 401, 403, 200),
            "DELETE /hub/KIND/{name}": (None, 401, 403, 204),
        }.items()
    },
}


@on_sqlite
async def test_every_route_has_an_expectation(hub):
    paths = (await hub.http.get("/openapi.json")).json()["paths"]
    assert {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods} == set(MATRIX)


@on_postgresql
async def test_every_route_answers_each_caller_as_expected(hub):
    red, blue, hub.engine.start = await hub.add_team("red"), await hub.add_team("blue"), after(60)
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

    del hub.http.headers["Authorization"]
    callers, answers = [{}, *({"Authorization": f"Bearer {token}"} for token in (blue, TOKEN))], {}
    for route, (sent, *_) in MATRIX.items():
        method, path = route.format(job_id="red", name="red", month="2029-12").split()
        if route == "DELETE /hub/teams/{name}":  # refused until the cancelled ensemble has ended
            await eventually(red_has_ended)
        replies = [await hub.http.request(method, path, json=sent, headers=headers) for headers in callers]
        answers[route] = (sent, *(reply.status_code for reply in replies))
        assert {each.headers["content-type"] for each in replies if each.is_error} <= {"application/problem+json"}
    assert answers == MATRIX
