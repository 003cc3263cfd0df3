"""What both transports promise about calls."""

import asyncio

import pytest

from lowtide.errors import Conflict, Fault, NotFound, Refusal, TooLarge, Unavailable
from lowtide.settings import MIB
from rigs.waiting import eventually
from tests.shared.bus.messages import Echo, Echoed, Held, echo

# Past the tests' own timeout, so a test that waits out this deadline fails.
AN_HOUR = 3600
FAULT = Fault(rule="known-zone", field="zone", value="XX", message="is unknown", suggestion="Use GB")


async def test_each_caller_gets_its_own_reply(bus, join):
    await (await join()).serve(Echo, echo)

    replies = await asyncio.gather(*(bus.call(Echo(text=str(number)), seconds=30) for number in range(300)))

    assert replies == [Echoed(text=str(number)) for number in range(300)]


async def test_a_long_call_does_not_block_another(bus):
    held = Held()
    await bus.serve(Echo, lambda call: held(call) if call.text == "slow" else echo(call))
    slow = asyncio.create_task(bus.call(Echo(text="slow"), seconds=30))
    await eventually(lambda: held.entered)

    assert await bus.call(Echo(), seconds=30) == Echoed(text="hello")

    asyncio.get_running_loop().call_later(1.2, held.release.set)  # long enough for the caller to probe the server
    assert await slow == Echoed(text="at last")


async def test_an_addressed_call_reaches_that_replica_alone(bus):
    for name in ("east", "west"):
        await bus.serve(Echo, lambda _, name=name: echo(Echo(text=name)), address=name)

    assert [(await bus.call(Echo(), seconds=30, address="west")).text for _ in range(3)] == ["west"] * 3
    with pytest.raises(Unavailable, match=r"cave\.echo@north: it is not running"):
        await bus.call(Echo(), seconds=AN_HOUR, address="north")


async def test_a_call_that_nobody_serves_fails_at_once_and_names_the_service(bus):
    with pytest.raises(Unavailable, match=r"the cave is unavailable.*not running"):
        await bus.call(Echo(), seconds=AN_HOUR)

    await bus.serve(Echo, echo)
    await bus.stop_consuming()

    with pytest.raises(Unavailable, match="the cave is unavailable"):
        await bus.call(Echo(), seconds=AN_HOUR)


async def test_a_process_that_has_stopped_consuming_can_still_call(bus, join):
    await (await join()).serve(Echo, echo)

    await bus.stop_consuming()

    assert await bus.call(Echo(), seconds=30) == Echoed(text="hello")


async def test_a_server_that_stops_mid_call_is_noticed_before_the_deadline(bus, join):
    server, held = await join(), Held()
    await server.serve(Echo, held)
    call = asyncio.create_task(bus.call(Echo(), seconds=AN_HOUR))
    await eventually(lambda: held.entered)

    await server.stop_consuming()

    with pytest.raises(Unavailable, match="stopped before it answered"):
        await call


async def test_at_its_deadline_a_call_fails_and_its_handler_stops(bus):
    started, stopped = asyncio.Event(), asyncio.Event()

    async def endless(_call):
        started.set()
        try:
            await asyncio.Event().wait()
        finally:
            stopped.set()

    async def fails_with_its_handler_started():
        """On a busy machine, a call may expire on its way."""
        with pytest.raises(Unavailable, match=r"no answer in 0\.7 s"):
            await bus.call(Echo(), seconds=0.7)
        return started.is_set()

    await bus.serve(Echo, endless)

    await eventually(fails_with_its_handler_started)
    await eventually(stopped.is_set)


async def test_an_expired_call_is_not_run(bus):
    held = Held()
    held.release.set()
    await bus.serve(Echo, held)

    with pytest.raises(Unavailable, match="no answer"):
        await bus.call(Echo(text="too late"), seconds=0)
    await bus.call(Echo(text="in time"), seconds=30)

    assert held.entered == [Echo(text="in time")]


async def test_expected_errors_are_raised_again_at_the_caller(bus):
    errors = [Refusal(FAULT, source="a.csv"), TooLarge(FAULT), NotFound("no"), Conflict("ended"), Unavailable("down")]

    async def fail(call):
        raise errors[int(call.text)]

    await bus.serve(Echo, fail)

    for index, error in enumerate(errors):
        with pytest.raises(type(error)) as raised:
            await bus.call(Echo(text=str(index)), seconds=30)
        assert (raised.type, raised.value.args, str(raised.value)) == (type(error), error.args, str(error))


async def test_a_bug_in_a_handler_is_unavailable_to_the_caller_and_keeps_its_details(bus):
    async def broken(_call):
        raise KeyError("private")

    await bus.serve(Echo, broken)

    with pytest.raises(Unavailable, match=r"the cave is unavailable.*failed with KeyError") as raised:
        await bus.call(Echo(), seconds=AN_HOUR)
    assert "private" not in str(raised.value)


async def test_a_call_larger_than_the_brokers_limit_fits_once_compressed(bus):
    text = "tide" * 5 * MIB
    await bus.serve(Echo, echo)

    assert await bus.call(Echo(text=text), seconds=60) == Echoed(text=text)
