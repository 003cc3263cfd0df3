import re
import sys
from datetime import timedelta

import httpx
import pytest
from prometheus_client import CollectorRegistry

from lowtide.clock import utc_now
from lowtide.figures import stamp
from lowtide.service.http import create_app
from rigs.fleet import open_fleet

# In an order in which each example finds what it names, with the values of its path.
ROUTES = {
    "hub": [
        ("post", "/hub/restore/confirm", ""),
        ("post", "/hub/restore/cancel", ""),
        ("post put patch", "/hub/clusters", "london"),
        ("post put patch", "/hub/teams", "vision"),
        ("post put patch", "/hub/folders", "datasets"),
        ("post put patch", "/hub/scaling-groups", "research"),
        ("post", "/hub/appwrappers", ""),
        ("post", "/hub/quote", ""),
        ("post", "/hub/batches", ""),
        ("patch", "/hub/appwrappers/{job_id}", "waiting"),
        ("put", "/hub/appwrappers/{job_id}/sighting", "adopted"),
        ("put", "/hub/clusters/{name}/queues", "away"),
        ("post", "/hub/clusters/{name}/maintenance", "away"),
        ("post", "/hub/appwrappers/cancel", ""),
        ("post", "/hub/ensembles", ""),
        ("post", "/hub/ensembles/{name}/jobs", "sweep"),
        ("post", "/hub/release", ""),
    ],
    "decision-engine": [
        ("post", "/plan", ""),
        ("put", "/config/{namespace}/{name}", "shop"),
        ("post", "/schedule/{namespace}/{name}/manual", "shop"),
    ],
}


def add_what_the_examples_name(hub):
    hub.add_cluster("here", carbon_intensity=100)
    hub.add_cluster("away", carbon_intensity=100, executor="kubernetes")
    hub.submit(job_id="waiting", command=["true"], not_before=stamp(utc_now() + timedelta(hours=1)))
    container = {"name": "a", "image": "busybox", "resources": {"requests": {"cpu": "1", "memory": "1Gi"}}}
    spec = {"template": {"spec": {"restartPolicy": "Never", "containers": [container]}}}
    adopted = {
        "job_id": "adopted",
        "home_cluster": "away",
        "affinity_clusters": ["away"],
        "in_place": {"uid": "1", "created_at": stamp(utc_now())},
        "manifest": {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "adopted"}, "spec": spec},
    }
    hub.send("POST", "appwrappers", adopted)


@pytest.mark.slow
def test_every_request_body_has_an_example_that_is_accepted():
    with open_fleet(LOWTIDE_SLOT_SECONDS=300) as fleet:
        add_what_the_examples_name(fleet.define_up().start().hub)
        fleet.http.headers["Authorization"] = f"Bearer {fleet.token}"
        for service, routes in ROUTES.items():
            examples = {
                (method, path): operation["requestBody"]["content"]["application/json"]["example"]
                for path, methods in fleet.http.get(f"{fleet.url(service)}/openapi.json").json()["paths"].items()
                for method, operation in methods.items()
                if "requestBody" in operation and not path.startswith("/hub/sign-on/")  # those need a provider
            }
            for methods, stem, name in routes:
                for index, method in enumerate(methods.split()):
                    path = f"{stem}/{{name}}" if index else stem
                    url = fleet.url(service) + re.sub(r"{\w+}", name, path)
                    response = fleet.http.request(method, url, json=examples.pop((method, path)))
                    assert response.is_success, (method, path, response.text)
                    if path == "/hub/batches":
                        assert {each["status"] for each in response.json()["results"]} == {201}
            assert examples == {}


async def test_the_page_and_all_that_it_loads_come_from_the_service_itself():
    app = create_app("Lowtide hub", {}, CollectorRegistry())
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://hub") as http:
        page = await http.get("/docs")
        assert "default-src 'self'" in page.headers["content-security-policy"]
        links = [page.url.join(link) for link in re.findall(r'(?:src|href)="([^"]+)"', page.text)]
        assert {link.host for link in links} == {"hub"}
        assert {(await http.get(link)).status_code for link in links} == {200}
        assert (await http.get("/docs/core.py")).status_code == 404
    assert "fastapi_offline" not in sys.modules
