"""What an autoscaler sees: calls wait in their queue for a target, and those under way are shown too."""

from contextlib import closing
from types import SimpleNamespace

from yarl import URL

from lowtide_consumer.demand import AbsentTargets, CallsUnderWay
from rigs.routed import Routed
from rigs.target import EVENTS, Target, response
from rigs.waiting import until

NO_PODS = response(503, b"server: envoy", body=b"no healthy upstream")


def test_calls_wait_in_their_queue_until_their_target_is_there(fleet, engine, target, broker):
    with closing(Target()) as absent:
        absent.close()
        routed = Routed(fleet, engine, "demo/zero", [f"100={absent.url}", f"50={target.url}"]).start()
        waiting = [routed.send("POST", f"/{number}", body=b"order") for number in range(150)]
        waiting.append(routed.send("POST", "/urgent", b"X-Urgent: true", body=b"order"))
        until(lambda: [broker.depth(f"demo.zero.queue.{lane}") for lane in ("precision-100", "urgent")] == [150, 1])
        assert routed.ask("GET", "/", b"x-carbonrouter: 50").status == 200
        absent.start()
        assert {sent.answer().status for sent in waiting} == {200}
        assert (len(absent.seen), len(set(absent.paths)), {seen.body for seen in absent.seen}) == (151, 151, {b"order"})
    for program in routed.programs.values():
        program.stop()


def test_calls_left_by_a_removed_flavour_are_served_by_a_consumer_that_never_knew_it(fleet, engine, target, broker):
    routed = Routed(fleet, engine, "demo/removed", [f"100={target.url}"]).start("router")
    routed.schedule({100: 0, 50: 100})
    waiting = routed.send("POST", body=b"order")
    until(lambda: routed.metric("router", "router_calls_waiting") == 1)
    routed.schedule({100: 100})
    routed.start()
    answer = waiting.answer()
    assert (answer.status, answer.header("x-carbonrouter"), len(target.seen)) == (200, "precision-100", 1)
    assert broker.letters("demo.removed") == []
    for program in routed.programs.values():
        program.stop()


async def test_urgent_calls_are_taken_again_once_those_for_a_target_that_never_came_have_expired():
    async def is_there(base):
        return False

    resumed = []
    absent = AbsentTargets(SimpleNamespace(resume=resumed.append), SimpleNamespace(is_there=is_there))
    absent.wait_for(100, URL("http://gone"), SimpleNamespace(give_back=lambda _: "urgent"), 0, "refused")
    absent.wait_for(100, URL("http://gone"), SimpleNamespace(give_back=lambda _: 100), 600, "refused")
    await absent.knock()
    assert resumed == ["urgent"]


def test_a_call_waits_while_the_mesh_has_no_pod_for_it(shop, target):
    target.answers = [NO_PODS] * 2
    assert (shop.ask("POST").status, len(target.seen)) == (200, 3)


def test_the_same_words_from_a_pod_are_its_answer(shop, target):
    target.answers = [NO_PODS.replace(b"server:", b"x-envoy-upstream-service-time: 3\r\nserver:")]
    assert (shop.ask("POST").status, len(target.seen)) == (503, 1)


async def test_an_idle_flavours_first_call_is_shown_at_once_and_a_busy_ones_in_the_next_round():
    shown = []
    calls = CallsUnderWay(SimpleNamespace(show_under_way=lambda *marks: shown.append(marks)))
    for _ in range(2):
        calls.begin(50)
        calls.end(50)
        await calls.show()
    assert shown == [(50, 1)] * 3
    await calls.show()
    calls.begin(50)
    assert shown == [(50, 1)] * 4


def test_calls_and_streams_under_way_are_shown_until_they_end(shop, target, broker):
    held = [shop.send("GET", "/held") for _ in range(5)]
    with closing(shop.send("GET", "/by-hand")) as stream, target.by_hand.get(timeout=30) as source:
        source.sendall(EVENTS)
        stream.begin()
        until(lambda: broker.depth("demo.shop.under-way.precision-100") == 6)
        target.release.set()
        assert {sent.answer().status for sent in held} == {200}
        until(lambda: broker.depth("demo.shop.under-way.precision-100") == 2)  # one in each of two rounds
    until(lambda: broker.depth("demo.shop.under-way.precision-100") == 0)
