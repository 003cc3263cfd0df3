"""`lowtide backup` and `lowtide restore`, on each store and between them."""

import asyncio
import json
import stat
from zipfile import ZipFile

import pytest

from lowtide.errors import Conflict, NotFound, Refusal
from lowtide.service.passes import make_pass
from lowtide.settings import Settings
from lowtide_cli.backup.database import back_up, restore
from lowtide_cli.backup.file import CONTENTS
from lowtide_cli.commands.backup import stores
from tests.compatibility.keep_format import FORMATS, KEPT_AT, PLANS_START
from tests.compatibility.site import open_site
from tests.compatibility.stores import Store
from tests.engine.traffic.routed import SHOP
from tests.hub.conftest import TOKEN
from tests.hub.makers import NOON, after, cluster_body

KINDS = ["sqlite", "postgresql"]


@pytest.fixture
def new_store(tmp_path_factory, request):
    def make(kind):
        folder = tmp_path_factory.mktemp("data")
        if kind == "sqlite":
            return Store(folder)
        database = request.getfixturevalue("postgres").fresh_database()
        request.addfinalizer(lambda: database.__exit__(None, None, None))
        return Store(folder, database.__enter__())

    return make


@pytest.fixture(params=KINDS)
def store(request, new_store):
    return new_store(request.param)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.zip"


def settings(store):
    return Settings(data_dir=store.data_dir, database_url=store.url)


async def save(store, file):
    return await back_up(settings(store), stores(), file, NOON)


async def put_back(store, file, *, replace=False):
    return await restore(settings(store), stores(), file, replace=replace)


async def job_ids(store):
    return [job_id for (job_id,) in await store.rows("hub", "SELECT job_id FROM jobs ORDER BY number")]


async def add_jobs(store, *ids):
    async with open_site(store.data_dir, store.url) as site:
        await site.hub.call("POST", "clusters", cluster_body("gb"))
        await site.engine.get("/schedule/no/service")  # its tables are there once it has answered
        for job_id in ids:
            (await site.hub.submit(job_id)).raise_for_status()


def rewrite(file, name, edit):
    with ZipFile(file) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    with ZipFile(file, "w") as archive:
        for each, data in members.items():
            archive.writestr(each, edit(data) if each == name else data)


@pytest.mark.parametrize("target_kind", KINDS)
async def test_a_backup_of_an_older_format_opens_whole_on_either_store(store, new_store, target_kind, file):
    await store.load(FORMATS / "1")
    kept, target = json.loads((FORMATS / "1" / f"{store.kind}.json").read_text()), new_store(target_kind)

    contents = await save(store, file)
    await put_back(target, file)

    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert contents.parts["hub"].rows | contents.parts["engine"].rows == kept["rows"]
    async with open_site(target.data_dir, target.url, KEPT_AT, PLANS_START) as site:
        for path in ("/hub/appwrappers/done/logs", "/hub/appwrappers/done/events", "/hub/stats"):
            assert await site.reply(path) == kept["replies"][path]
        assert (await site.reply(f"/schedule/{SHOP}"))["served"]["requests"] == kept["served"]["requests"]
        record = await site.hub.get("restore")
        assert {each["name"] for each in record["held"]} == {"running", "waiting", "manifest", "e"}
        assert [token["team"] for token in record["tokens"]] == ["red"]
        assert (await site.hub.submit("new")).status_code == 201  # its number is not one that is taken


async def test_a_restore_brings_back_what_teams_have_used_lately(store, new_store, file):
    await store.load(FORMATS / "5")
    [kept] = json.loads((FORMATS / "5" / f"{store.kind}.json").read_text())["replies"]["/hub/teams"]["teams"]
    await save(store, file)
    await put_back(target := new_store("sqlite"), file)
    async with open_site(target.data_dir, target.url, KEPT_AT, PLANS_START) as site:
        assert (await site.hub.get("teams/red"))["share"]["recent"] == kept["share"]["recent"] > 0


async def test_a_backup_made_while_jobs_arrive_is_of_one_moment(store, new_store, file):
    async with open_site(store.data_dir, store.url) as site:
        await site.hub.add("clusters", **cluster_body("gb"))
        await site.hub.submit("first")
        saving, count = asyncio.create_task(save(store, file)), 0
        while not saving.done():
            await site.hub.submit(f"job-{(count := count + 1)}")
        await saving
    await put_back(target := new_store("sqlite"), file)

    submitted = await target.rows("hub", "SELECT job_id FROM job_events WHERE topic = 'job.submitted' ORDER BY number")
    assert await job_ids(target) == [job_id for (job_id,) in submitted]
    assert 0 < len(submitted) <= count


async def test_a_database_with_data_is_replaced_only_on_request_and_never_while_in_use(store, file):
    await add_jobs(store, "before")
    await save(store, file)
    await add_jobs(store, "after")

    with pytest.raises(Conflict, match="--replace"):
        await put_back(store, file)
    async with open_site(store.data_dir, store.url):
        with pytest.raises(Conflict, match="in use"):
            await put_back(store, file, replace=True)
    assert await job_ids(store) == ["before", "after"]

    await put_back(store, file, replace=True)
    assert await job_ids(store) == ["before"]


def flip_a_bit(file):
    with ZipFile(file) as archive:
        member = archive.getinfo("hub/jobs.jsonl")
    data = bytearray(file.read_bytes())
    data[member.header_offset + 70 + member.compress_size // 2] ^= 1
    file.write_bytes(data)


def listing(change):
    def edit(data):
        change(contents := json.loads(data))
        return json.dumps(contents)

    return lambda file: rewrite(file, CONTENTS, edit)


HARMS = [
    (lambda file: file.write_bytes(file.read_bytes()[:-100]), "is damaged"),
    (lambda file: file.write_text("PGDMP"), "is no backup"),
    (flip_a_bit, "is damaged"),
    (lambda file: rewrite(file, "hub/jobs.jsonl", lambda _: b""), "is damaged"),
    (lambda file: rewrite(file, "engine/traffic_history.jsonl", lambda _: b"{"), "is damaged"),
    (listing(lambda contents: contents.update(format=99)), "format 99, which a newer Lowtide wrote"),
    (listing(lambda contents: contents["parts"]["hub"].update(revision="9999")), "9999, which a newer Lowtide wrote"),
]


async def test_a_damaged_or_newer_file_is_refused_by_name_and_changes_nothing(store, file):
    await add_jobs(store, "before")
    await save(store, file)
    await add_jobs(store, "after")
    whole = file.read_bytes()

    for harm, said in HARMS:
        file.write_bytes(whole)
        harm(file)
        with pytest.raises(Refusal, match=rf"backup\.zip.*{said}"):
            await put_back(store, file, replace=True)
        assert await job_ids(store) == ["before", "after"]


async def test_a_backup_overwrites_no_file_and_is_never_of_nothing(store, file):
    with pytest.raises(NotFound, match="stored nothing"):
        await save(store, file)
    assert not [*file.parent.iterdir(), *store.data_dir.iterdir()]
    file.write_text("last week's")
    with pytest.raises(Conflict, match="exists"):
        await save(store, file)


async def test_a_restore_brings_back_no_session_and_no_used_link(store, file):
    link = make_pass(TOKEN, NOON)
    async with open_site(store.data_dir, store.url) as site:
        session = (await site.hub.call("POST", "sessions")).json()["token"]
        await save(store, file)
        assert (await site.hub.call("POST", "sessions", token=link)).status_code == 201
    await put_back(store, file, replace=True)

    async with open_site(store.data_dir, store.url, after(1)) as site:
        assert (await site.hub.call("GET", "whoami", token=session)).status_code == 401
        assert (await site.hub.call("POST", "sessions", token=link)).status_code == 401
        assert (await site.hub.call("POST", "sessions", token=make_pass(TOKEN, after(1)))).status_code == 201


async def test_the_audit_log_comes_back_append_only_and_says_that_it_was_restored(store, file):
    await add_jobs(store)
    await save(store, file)
    await put_back(store, file, replace=True)

    async with open_site(store.data_dir, store.url) as site:
        entries = (await site.hub.get("audit"))["entries"]
    assert [each["action"] for each in entries] == ["restore.noticed", "cluster.added"]
    with pytest.raises(Exception, match="append-only"):
        await store.rows("hub", "DELETE FROM audit_log")
