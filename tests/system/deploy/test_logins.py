"""The chart's passwords and broker logins, on a real control plane and a real RabbitMQ."""

import asyncio
import json
from base64 import b64decode, b64encode
from contextlib import ExitStack, closing, contextmanager
from uuid import uuid4

import httpx
import pytest
import yaml
from yarl import URL

from lowtide.bus.connect import open_bus
from lowtide.clock import utc_now
from lowtide.errors import Unavailable
from lowtide.messages.traffic import RequestsServed, SchedulePublished
from rigs.fleet import LOWTIDE, Fleet
from rigs.helm import CHART, HelmError, api_warnings, helm, rendered
from rigs.kubelet import Kubelet
from rigs.kubernetes import running_control_planes
from rigs.processes import Process, scratch_folder
from rigs.routed import Routed
from rigs.target import Target
from rigs.waiting import eventually, until
from tests.engine.engines import engine, has_metric
from tests.engine.snapshots import NOON
from tests.engine.traffic.routed import IdleSolver, config

pytestmark = pytest.mark.slow

KEYS = ("token", "postgres-password", "rabbitmq-password", "redis-password")


@pytest.fixture(scope="module")
def plane():
    with scratch_folder("logins") as folder, running_control_planes(folder, "logins") as planes:
        yield planes["logins"]


class Release:
    """In a new namespace, with two more to route."""

    def __init__(self, plane, folder):
        self.plane, self._folder = plane, folder
        self.home, self.shop, self.bank = (f"{name}-{uuid4().hex[:6]}" for name in ("home", "shop", "bank"))
        for name in (self.home, self.shop, self.bank):
            plane.add_namespace(name)
        level = {"pod-security.kubernetes.io/enforce": "restricted"}
        plane.core.patch_namespace(self.home, {"metadata": {"labels": level}})

    def helm(self, verb, *arguments):
        done = helm(verb, "tide", *arguments, "--namespace", self.home, kubeconfig=self.plane.kubeconfig)
        assert not api_warnings(done)

    def upgrade(self, *values):
        self.helm("upgrade", CHART, "--install", "--set=operator.enabled=false", *(f"--set={each}" for each in values))

    def route(self, rabbitmq, amqp_url, *namespaces):
        broker = f"rabbitmq.bundled=false,rabbitmq.url={amqp_url},rabbitmq.managementUrl={rabbitmq.management_url}"
        self.upgrade(broker, *(f"brokerNamespaces[{n}]={name}" for n, name in enumerate(namespaces)))

    def secret(self, name, namespace=None):
        data = self.plane.core.read_namespaced_secret(name, namespace or self.home).data or {}
        return {key: b64decode(value).decode() for key, value in data.items()}

    def login(self, namespace):
        return self.secret("lowtide-broker", namespace).get("url")

    def template(self, component):
        pod = self.plane.apps.read_namespaced_deployment(f"tide-{component}", self.home).spec.template
        pod.metadata.name, pod.metadata.namespace = component, self.home
        return pod

    @contextmanager
    def keeping_logins(self):
        pod = self.template("broker-logins")
        with closing(Kubelet(self.plane.kubeconfig)) as kubelet:
            env = kubelet.env_of(pod) | {"LOWTIDE_RESYNC_SECONDS": "0.3"}
            with closing(Process("broker-logins", kubelet.command_of(pod), self._folder, env=env)) as process:
                process.start()
                yield process


@pytest.fixture
def release(plane, tmp_path):
    return Release(plane, tmp_path)


@pytest.fixture
def broker(rabbitmq):
    """Without the users and virtual hosts that a test made, afterwards."""
    yield rabbitmq
    for kind in ("users", "vhosts"):
        for each in rabbitmq.api("GET", kind):
            if each["name"].startswith("lowtide."):
                rabbitmq.api("DELETE", f"{kind}/{each['name']}")


async def can_use(url):
    async with open_bus(str(url), "test") as bus:
        try:
            await bus.check()
        except Unavailable:
            return False
        return True


def test_the_chart_renders_the_same_every_time():
    values = "--set=brokerNamespaces={shop},monitoring.enabled=true"
    assert rendered(values) == rendered(values)


def test_passwords_are_drawn_once_and_outlast_an_upgrade_and_a_rollback(release):
    release.upgrade("monitoring.enabled=true")
    first = release.secret("tide-secrets"), release.secret("tide-grafana")
    assert len({first[1]["password"], *(first[0][key] for key in KEYS)} - {""}) == 5

    release.upgrade("monitoring.enabled=true", "redis.bundled=false,redis.url=redis://:a%7B1%7D@cache/0")
    assert release.secret("tide-secrets") == first[0] | {"redis-url": "redis://:a%7B1%7D@cache/0"}
    release.helm("rollback", "1")
    assert (release.secret("tide-secrets"), release.secret("tide-grafana")) == first


def test_a_release_that_rendered_its_passwords_keeps_them_and_loses_the_shared_login(release, tmp_path):
    old = {key: f"old-{key}" for key in KEYS}
    secrets = [
        ({"name": "tide-secrets", "annotations": {"helm.sh/resource-policy": "keep"}}, old),
        ({"name": "tide-grafana"}, {"password": "old-grafana"}),
        ({"name": "lowtide-broker", "namespace": release.shop}, {"url": "amqp://lowtide:old-rabbitmq-password@mq/"}),
    ]
    documents = [
        {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": metadata,
            "data": {key: b64encode(value.encode()).decode() for key, value in values.items()},
        }
        for metadata, values in secrets
    ]
    (tmp_path / "old/templates").mkdir(parents=True)
    (tmp_path / "old/Chart.yaml").write_text("{apiVersion: v2, name: lowtide, version: 0.0.1}")
    (tmp_path / "old/templates/secrets.yaml").write_text(yaml.safe_dump_all(documents))
    release.helm("install", tmp_path / "old")

    release.upgrade("monitoring.enabled=true", f"brokerNamespaces={{{release.shop}}}")

    kept = release.secret("tide-secrets")
    assert old.items() <= kept.items()
    assert kept["amqp-url"] == f"amqp://lowtide:old-rabbitmq-password@tide-rabbitmq.{release.home}.svc:5672/"
    assert release.secret("tide-grafana") == {"password": "old-grafana"}
    assert release.login(release.shop) is None


@pytest.mark.parametrize("is_default_virtual_host", [True, False])
async def test_a_namespaces_login_reaches_only_its_own_virtual_host(release, broker, amqp_url, is_default_virtual_host):
    if is_default_virtual_host:  # as on the bundled broker
        amqp_url = str(URL(amqp_url).with_path("/"))
    release.route(broker, amqp_url, release.shop, release.bank)
    release.plane.core.patch_namespaced_secret("lowtide-broker", release.shop, {"stringData": {"url": amqp_url}})
    with release.keeping_logins() as process:
        until(lambda: release.login(release.bank), 60)
        assert await can_use(release.login(release.bank))
    hub, shop, bank = URL(amqp_url), URL(release.login(release.shop)), URL(release.login(release.bank))

    assert len({hub.password, shop.password, bank.password}) == 3
    assert shop.password not in process.log()
    assert "loop is waiting" not in process.log()
    assert await can_use(shop)
    for path in (hub.path, bank.path, "/"):
        assert not await can_use(shop.with_path(path))
    async with httpx.AsyncClient(auth=(shop.user, shop.password), trust_env=False) as http:
        assert (await http.get(f"{broker.management_url}/api/queues")).status_code == 401


async def test_a_login_is_made_again_if_the_broker_loses_it_and_revoked_with_its_namespace(release, broker, amqp_url):
    another_installs = f"lowtide.{release.bank}.other.{URL(amqp_url).name}"
    broker.api("PUT", f"users/{another_installs}", {"password": "p", "tags": "lowtide-namespace"})
    release.route(broker, amqp_url, release.shop, release.bank)
    with release.keeping_logins():
        bank, shop = until(lambda: release.login(release.bank), 60), release.login(release.shop)
        for kind in ("users", "vhosts"):
            broker.api("DELETE", f"{kind}/{URL(shop).user}")
        await eventually(lambda: can_use(shop))

    release.route(broker, amqp_url, release.shop)
    with release.keeping_logins() as process:
        until(lambda: "revoked" in process.log(), 60)
    assert (release.login(release.shop), await can_use(shop), await can_use(bank)) == (shop, True, False)
    assert broker.api("GET", f"users/{another_installs}")


async def test_the_last_namespace_to_leave_the_list_loses_its_login_too(release, broker, amqp_url):
    release.route(broker, amqp_url, release.shop)
    with release.keeping_logins():
        login = until(lambda: release.login(release.shop), 60)
    assert await can_use(login)

    release.route(broker, amqp_url)
    with release.keeping_logins() as process:
        until(lambda: "revoked" in process.log(), 60)
    assert not await can_use(login)


def test_logins_are_kept_on_the_bundled_broker_with_no_namespace_listed():
    assert ("Deployment", "lowtide-broker-logins") in {(each["kind"], each["metadata"]["name"]) for each in rendered()}


def test_a_strangers_user_is_left_alone_and_whole_calls_leave_the_hubs_virtual_host(release, broker, amqp_url):
    hubs = URL(amqp_url).name
    broker.api("PUT", f"users/lowtide.{release.shop}.{hubs}", {"password": "theirs", "tags": ""})
    whole = {"x-max-length": 10_000, "x-max-length-bytes": 256 << 20}
    gone = {"left.search.dead-letters": whole, f"{release.bank}.a.queue.urgent": {"x-dead-letter-exchange": ""}}
    kept = {"lowtide.dead-letters": whole, "plain.a.dead-letters": {"x-message-ttl": 1}, "plain.a.queue.urgent": {}}
    for name, arguments in (gone | kept).items():
        broker.api("PUT", f"queues/{hubs}/{name}", {"durable": True, "arguments": arguments})
    release.route(broker, amqp_url, release.shop, release.bank)

    with release.keeping_logins() as process:
        until(lambda: "is not Lowtide's" in process.log(), 60)

    assert (release.login(release.shop), bool(release.login(release.bank))) == (None, True)
    assert {each["name"] for each in broker.api("GET", f"queues/{hubs}")} == kept.keys()


async def test_a_namespace_gets_its_own_schedules_and_is_heard_only_about_itself(release, broker, amqp_url, tmp_path):
    release.route(broker, amqp_url, release.shop, release.bank)
    with release.keeping_logins():
        until(lambda: release.login(release.bank), 60)
    search, loans, login = f"{release.shop}/search", f"{release.bank}/loans", release.login(release.shop)
    env = {each.name: each.value for each in release.template("decision-engine").spec.containers[0].env}
    namespaces = [*json.loads(env["LOWTIDE_BROKER_NAMESPACES"]), "with-no-virtual-host"]
    given = {"amqp_url": amqp_url, "broker_namespaces": namespaces, "evaluate_seconds": 0.3, "clock": utc_now}
    heard = []

    async def hear(event):
        heard.append(event.service)

    async def served():
        return [(await http.get(f"/schedule/{name}")).json()["served"]["requests"] for name in (search, loans)]

    async def has_served():
        return (await served())[0]

    async with engine(solver=IdleSolver(), **given) as (_, http), open_bus(login, "shop") as own:
        await own.subscribe("ears", [SchedulePublished], hear, broadcast=True)
        for name in (loans, search):
            await http.put(f"/config/{name}", json=config(carbonTarget="DEMO-COAL"))
        for name, total in ((loans, 1000), (search, 10**400)):
            await own.publish(RequestsServed(service=name, boot="a", by_precision={30: total}, at=NOON))
        await eventually(lambda: has_metric(http, '{queue="engine.requests-served",verdict="handled"} 2.0'))
        assert await served() == [0, 0]

        with ExitStack() as stack:
            fleet = Fleet(tmp_path, stack, LOWTIDE, LOWTIDE_AMQP_URL=login)
            routed = Routed(fleet, None, search, [stack.enter_context(closing(Target())).url])
            await asyncio.to_thread(routed.start)
            await eventually(lambda: routed.metric("router", "router_schedule_valid_seconds"))
            assert (await asyncio.to_thread(routed.ask)).status == 200  # the consumer may need the next schedule
            await eventually(has_served)
        assert (await served(), set(heard)) == ([1, 0], {search})
        assert (await http.get("/readyz")).is_success

    # KEDA's trigger asks for this queue, with the same Secret.
    assert broker.api("GET", f"queues/{URL(login).name}/{release.shop}.search.queue.precision-100")
    assert not [each for each in broker.api("GET", f"queues/{URL(amqp_url).name}") if release.shop in each["name"]]


def test_your_own_broker_needs_its_management_url():
    with pytest.raises(HelmError, match=r"set rabbitmq\.managementUrl"):
        rendered("--set=rabbitmq.bundled=false,rabbitmq.url=amqp://mq,brokerNamespaces={shop}")
