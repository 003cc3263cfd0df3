"""Scaling from and to zero, by KEDA's own operator where LOWTIDE_TEST_KEDA names its binary.

The operator, the router and the consumer are real processes. The test plays the kubelet and the engine's schedule.
"""

import os
import re
from contextlib import ExitStack, closing
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from rigs.control_plane import client_for
from rigs.fleet import open_fleet
from rigs.helm import CHART
from rigs.keda import running_keda
from rigs.kubernetes import running_control_planes
from rigs.ports import LOOPBACK, free_port
from rigs.processes import scratch_folder
from rigs.routed import Engine, Routed
from rigs.target import Target
from rigs.waiting import until
from tests.operator.manifests import flavour, schedule, secret, service
from tests.operator.site import Kubectl, Site, operators_kubeconfig

BINARY = os.environ.get("LOWTIDE_TEST_KEDA")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not BINARY, reason="needs KEDA's operator: set LOWTIDE_TEST_KEDA to its binary"),
]

FINE, COARSE, CONSUMER = "shop-90", "shop-30", "shop-consumer"
ENDLESS_STREAM = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nfirst\r\n"


def plan(consumers):
    least = {"consumer": consumers, "target": 0}
    return schedule(**{part: {"autoscaling": {"minReplicaCount": n, "cooldownPeriod": 2}} for part, n in least.items()})


class Shop:
    def __init__(self, kubectl, routed, targets):
        self.kubectl, self.routed, self.targets = kubectl, routed, targets

    def awake(self):
        return {name for name in (FINE, COARSE, CONSUMER) if self.kubectl.get("Deployment", name)["spec"]["replicas"]}

    def scalings(self, *names):
        """Numbers that grow each time that these Deployments are scaled."""
        return [self.kubectl.get("Deployment", name)["metadata"]["generation"] for name in names]

    def last_active(self, name):
        return datetime.fromisoformat(self.kubectl.status("ScaledObject", name)["lastActiveTime"])

    def run(self, *names):
        """Wait until KEDA has given a replica to just these. Then start them and stop the others, as a kubelet does."""
        until(lambda: self.awake() == set(names), 60, f"KEDA to leave only {names} awake")
        for name, target in self.targets.items():
            target.start() if name in names else target.close()
        if CONSUMER in names:
            self.routed.start("consumer")
        elif consumer := self.routed.programs.pop("consumer", None):
            consumer.stop()

    def rest(self, consumers):
        """Wait until all that may be at zero is."""
        self.kubectl.apply(plan(consumers))
        until(lambda: self.kubectl.get("ScaledObject", CONSUMER)["spec"]["minReplicaCount"] == consumers)
        self.run(*[CONSUMER] * consumers)


@pytest.fixture(scope="module")
def open_shop(test_data, rabbitmq):
    """On the dirtiest grid, so that the ceilings are at their lowest, and with a Prometheus that does not answer."""
    with ExitStack() as stack:
        folder, amqp_url = stack.enter_context(scratch_folder("keda")), stack.enter_context(rabbitmq.fresh_vhost())
        plane = stack.enter_context(running_control_planes(folder, "site"))["site"]
        http = stack.enter_context(client_for(plane.kubeconfig))
        Kubectl(http).install(CHART / "crds" / "trafficschedule.yaml", test_data / "crds" / "keda.yaml")
        keda = stack.enter_context(running_keda(Path(BINARY), http, plane.kubeconfig))
        stack.callback(lambda: print(keda.log()[-4000:]))
        fleet = stack.enter_context(open_fleet(LOWTIDE_SCALER_PROMETHEUS_URL=f"http://{LOOPBACK}:{free_port()}"))
        Site(fleet, operators_kubeconfig(plane, http)).start(carbon=900, resync_seconds=5, evaluate_seconds=10)
        kubectl = Kubectl(http, "default")
        kubectl.apply(secret("lowtide-broker", url=amqp_url), service(), flavour(90), flavour(30), plan(1))
        kubectl.await_reasons(Ready="Reconciled", Autoscaling="KEDA", CeilingsLifted="FollowingCarbon")
        assert kubectl.status()["effectiveReplicaCeilings"]["target"] == 1

        targets = {name: stack.enter_context(closing(Target())) for name in (FINE, COARSE)}
        command = str(kubectl.get("Deployment", CONSUMER)["spec"]["template"]["spec"]["containers"][0]["command"])
        urls = [f"{n}={targets[f'shop-{m}'].url}" for n, m in re.findall(r"(\d+)=http://shop-precision-(\d+)", command)]
        engine = stack.enter_context(closing(Engine(amqp_url, None)))
        routed = Routed(fleet, engine, "default/shop", urls, LOWTIDE_AMQP_URL=amqp_url)
        yield Shop(kubectl, routed.start(), targets)


@pytest.fixture
def shop(open_shop):
    """The coarse flavour has all the weight."""
    for target in open_shop.targets.values():
        target.seen.clear()
    open_shop.routed.schedule({90: 0, 30: 100})
    return open_shop


@pytest.mark.parametrize(
    ("consumers", "method", "headers", "woken"),
    [
        (1, "GET", (), COARSE),
        (1, "POST", (), COARSE),
        (1, "POST", (b"x-urgent: true",), FINE),
        (0, "POST", (), COARSE),
        (0, "GET", (b"x-urgent: true",), FINE),
    ],
)
def test_a_call_waits_while_keda_wakes_the_flavour_that_serves_it_and_no_other(shop, consumers, method, headers, woken):
    shop.rest(consumers)
    [other] = shop.targets.keys() - {woken}
    before = shop.scalings(other)
    sent = shop.routed.send(method, "/order", *headers, body=b"one" * (method == "POST"))
    shop.run(CONSUMER, woken)
    answer = sent.answer()
    assert (answer.status, answer.header("x-carbonrouter")) == (200, woken.replace("shop", "precision"))
    assert [seen.method for seen in shop.targets[woken].seen] == [method]
    assert shop.scalings(other) == before


def test_before_its_first_schedule_a_routers_calls_wake_the_most_precise_flavour(shop):
    shop.rest(consumers=0)
    shop.routed.programs.pop("router").stop()
    sent = shop.routed.start("router").send()
    shop.run(CONSUMER, FINE)
    answer = sent.answer()
    assert (answer.status, answer.header("x-carbonrouter")) == (200, "precision-90")


def test_a_long_call_and_a_stream_keep_their_flavours_and_the_consumer_up_until_they_end(shop):
    shop.rest(consumers=0)
    shop.targets[COARSE].answers.append(ENDLESS_STREAM)
    stream, call = shop.routed.send(), shop.routed.send("POST", "/held", b"x-urgent: true")
    shop.run(CONSUMER, FINE, COARSE)
    assert stream.begin().read(5) == b"first"
    until(lambda: shop.targets[FINE].seen)
    scaled = (CONSUMER, "shop-precision-90", "shop-precision-30")
    before, since = shop.scalings(CONSUMER, FINE, COARSE), max(map(shop.last_active, scaled))
    until(lambda: min(map(shop.last_active, scaled)) > since + timedelta(seconds=15), 45, "KEDA to see them stay busy")
    assert shop.scalings(CONSUMER, FINE, COARSE) == before

    shop.targets[FINE].release.set()
    assert call.answer().status == 200
    shop.run(CONSUMER, COARSE)
    stream.close()
    shop.run()


def test_quick_calls_that_never_wait_keep_their_flavour_up(shop):
    shop.rest(consumers=0)
    first = shop.routed.send()
    shop.run(CONSUMER, COARSE)
    assert first.answer().status == 200
    before, since = shop.scalings(CONSUMER, COARSE), shop.last_active("shop-precision-30")

    def has_stayed_busy():
        assert shop.routed.ask().status == 200
        assert shop.scalings(CONSUMER, COARSE) == before
        return shop.last_active("shop-precision-30") > since + timedelta(seconds=15)

    until(has_stayed_busy, 45)
