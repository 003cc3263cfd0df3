import asyncio

from lowtide.errors import Unavailable
from lowtide.service.loops import Loop, looping
from rigs.waiting import eventually


async def test_nudges_during_a_step_cause_one_more_step():
    steps, may_end = [], asyncio.Event()

    async def step():
        steps.append(True)
        await may_end.wait()

    loop = Loop("test", step, every_seconds=3600)
    async with looping(loop):
        await eventually(lambda: steps)
        loop.nudge(), loop.nudge()
        may_end.set()
        await eventually(lambda: len(steps) > 1)
    assert len(steps) == 2


async def test_a_loop_outlives_its_failures():
    failures = [Unavailable("down"), RuntimeError("a bug")]
    succeeded = asyncio.Event()

    async def step():
        if failures:
            raise failures.pop()
        succeeded.set()

    async with looping(Loop("test", step, every_seconds=0.01)):
        assert await eventually(succeeded.is_set)


async def test_a_loop_that_is_stopped_does_not_rest_first():
    stepped = asyncio.Event()

    async def step():
        stepped.set()

    loop = Loop("test", step, every_seconds=3600, rest_seconds=3600)
    running = asyncio.create_task(loop.run())
    await stepped.wait()
    loop.stop()
    assert await eventually(running.done)
