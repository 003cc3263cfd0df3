"""Which flavour serves each request, and what is reported of it."""

from collections import Counter
from contextlib import ExitStack, closing

from lowtide.messages.traffic import schedule_key
from rigs.routed import Routed, weights
from rigs.target import Target
from rigs.waiting import until


def flavours(routed, count, *headers):
    answers = [routed.ask("GET", "/", *headers) for _ in range(count)]
    assert {answer.status for answer in answers} == {200}
    return Counter(int(answer.header("x-carbonrouter").removeprefix("precision-")) for answer in answers)


def test_with_no_schedule_all_is_served_at_full_precision(fleet, engine, target):
    routed = Routed(fleet, engine, "demo/new", [target.url]).start()
    assert flavours(routed, 10) == {100: 10}
    assert routed.ask("GET", "/", b"X-Carbonrouter: precision-50").status == 400
    for program in routed.programs.values():
        assert program.stop().code == 0


def test_the_mix_is_the_weights_and_each_request_is_reported_once(shop, target, engine):
    shop.schedule({100: 23, 50: 47, 30: 30})
    until(lambda: engine.served(shop.service).total() == shop.metric("consumer", "router_http_requests_total"))
    before = engine.served(shop.service)
    assert flavours(shop, 1000) == {100: 230, 50: 470, 30: 300}
    assert flavours(shop, 7, b"X-Carbonrouter: precision-30") == {30: 7}
    served = Counter(seen.precision for seen in target.seen)
    assert served == {100: 230, 50: 470, 30: 307}
    until(lambda: engine.served(shop.service) - before == served)


def test_no_request_fails_while_the_flavours_change(shop):
    for precision in (71, 72, 73):
        shop.publish(weights({100: 0, precision: 100}))
        until(lambda new=precision: all_of_a_burst(shop) == {f"precision-{new}"})


def all_of_a_burst(routed):
    answers = [sent.answer() for sent in [routed.send() for _ in range(20)]]
    assert {answer.status for answer in answers} == {200}
    return {answer.header("x-carbonrouter") for answer in answers}


def test_an_expired_schedule_gives_full_precision(shop):
    shop.schedule({100: 0, 30: 100})
    assert flavours(shop, 3) == {30: 3}
    shop.publish(weights({100: 0, 30: 100}, seconds=0.2))
    until(lambda: shop.metric("router", "router_schedule_valid_seconds") == 0)
    assert flavours(shop, 5) == {100: 5}


def test_a_forced_flavour_must_exist(shop, target):
    shop.schedule({100: 100, 50: 0})
    for wrong in (b"precision-30", b"precision-0", b"best", b"", b"50, 100"):
        answer = shop.ask("GET", "/", b"X-Carbonrouter: " + wrong)
        assert (answer.status, b"precision-100, precision-50" in answer.body) == (400, True)
    assert target.seen == []
    assert flavours(shop, 2, b"X-Carbonrouter: precision-50") == {50: 2}


def test_an_urgent_request_gets_full_precision_whatever_else_is_asked(shop):
    shop.schedule({100: 0, 50: 100})
    assert flavours(shop, 3, b"X-Urgent: true", b"X-Carbonrouter: precision-50") == {100: 3}
    assert flavours(shop, 3, b"X-Urgent: false") == {50: 3}


def test_a_new_router_reads_the_cached_schedule_and_forcing_can_be_switched_off(fleet, engine):
    with ExitStack() as stack:
        fine, coarse = (stack.enter_context(closing(Target())) for _ in range(2))
        engine.do(engine.links.cache.put(schedule_key("demo/plain"), weights({100: 20, 50: 30, 30: 50}), 600))
        targets = f"100={fine.url}/v1", f"30={coarse.url}"
        routed = Routed(fleet, engine, "demo/plain", targets, LOWTIDE_ALLOW_FORCED_FLAVOURS="false").start()
        until(lambda: routed.metric("router", "router_schedule_valid_seconds"))
        served = flavours(routed, 100, b"X-Carbonrouter: precision-30")
        assert served == {100: 50, 30: 50}, "a flavour with no target gets the next more precise one"
        assert (Counter(fine.paths), Counter(coarse.paths)) == ({"/v1/": 50}, {"/": 50})
        until(lambda: engine.served("demo/plain") == served)
