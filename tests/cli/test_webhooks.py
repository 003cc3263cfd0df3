"""`lowtide webhooks`, with a real job and a real receiver."""

import asyncio

from rigs.receiver import open_receiver


async def test_the_admin_adds_a_webhook_sees_its_result_and_removes_it(up):
    async def run(*arguments):
        return await asyncio.to_thread(up.run, *arguments)

    async with open_receiver() as receiver:
        first = await run("teams", "add", "hooked", "--allow-local", "--webhook", f"{receiver.url}/all")
        second = await run("webhooks", "add", "hooked", f"{receiver.url}/few", "--event", "job.failed")
        up.hub.submit(team="hooked", command=["false"], retries=0)
        posts = await receiver.got(4)

    secrets = {"/all": first.err.partition("again: ")[2].split()[0], "/few": second.out.strip()}
    assert all(post.is_signed_with(secrets[post.path]) for post in posts)
    every, few = up.hub.send("GET", "teams/hooked").json()["webhooks"]
    assert up.run("webhooks", "remove", "hooked", few["id"]).code == 0
    listed = " ".join(up.run("webhooks").out.split())
    assert (every["id"] in listed, few["id"] in listed, "Delivered" in listed) == (True, False, True)
    up.hub.send("DELETE", "teams/hooked")
