"""Kubeconfigs of every kind, against a real control plane. The plugins and the proxy are stand-ins."""

import asyncio
import json
import time
from contextlib import aclosing
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
import yaml
from kubernetes.client import RbacAuthorizationV1Api

from lowtide.clock import utc_now
from lowtide.errors import Unavailable
from lowtide.figures import stamp
from lowtide.kube.api import Api, Rejected
from lowtide.kube.informer import Informer
from lowtide.kube.kinds import JOB
from lowtide.kube.kubeconfig import Kubeconfig
from rigs.ports import LOOPBACK
from rigs.socks import SocksProxy
from rigs.waiting import eventually
from tests.dispatcher.test_kubernetes import account_token
from tests.dispatcher.test_local import is_running
from tests.dispatcher.users_jobs import job_of

WHO = "/apis/authentication.k8s.io/v1/selfsubjectreviews"


class Config:
    """The context c1, which a test rewrites."""

    def __init__(self, source, folder):
        self.folder, self._source = folder, source.read_text()
        self.token = yaml.safe_load(self._source)["users"][0]["user"]["token"]
        self.kubeconfig = Kubeconfig({"KUBECONFIG": str(folder / "kubeconfig")})

    def write(self, user=None, cluster=None, context=None):
        config = yaml.safe_load(self._source)
        config["users"][0]["user"] = {"token": self.token} if user is None else user
        config["clusters"][0]["cluster"] |= cluster or {}
        config["contexts"][0]["context"] |= context or {}
        (self.folder / "kubeconfig").write_text(yaml.safe_dump(config))

    def plugin(self, script, **fields):
        (self.folder / "plugin").write_text(f"#!/bin/sh\ncd {self.folder}\n{script}\n")
        (self.folder / "plugin").chmod(0o700)
        return {"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "./plugin", **fields}}

    def api(self):
        return aclosing(Api(self.kubeconfig, "c1"))


@pytest.fixture
def config(dispatcher, control_planes, tmp_path):
    return Config(control_planes.kubeconfig, tmp_path)


@pytest.fixture
def proxy(plane):
    with SocksProxy(urlsplit(plane.api.configuration.host).port) as proxy:
        yield proxy


def printing(**status):
    credential = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status}
    return f"echo '{json.dumps(credential)}'"


async def who_is(api):
    return (await api.send("POST", WHO, {}))["status"]["userInfo"]


async def problem_saying(hub, words):
    """On a busy machine, an earlier survey may only have run out of time."""

    def found():
        return "c1" in hub.surveys and [each for each in hub.surveys["c1"].problems[:1] if words in each]

    try:
        return (await eventually(found, what=f"a problem that says {words!r}"))[0]
    except AssertionError as error:
        error.add_note(f"The surveys are {hub.surveys}")
        raise


@pytest.mark.parametrize(
    ("script", "fields", "said"),
    [
        ("echo hunter2; echo 'SSO session expired' >&2; exit 3", {}, "exited with code 3: SSO session expired"),
        ("echo hunter2", {}, "printed no ExecCredential"),
        (printing(), {}, "printed no ExecCredential"),
        ("", {"command": "./absent", "installHint": "get it from your cloud"}, "get it from your cloud"),
        ("", {"interactiveMode": "Always"}, "interactiveMode: Always"),
    ],
)
async def test_a_failed_plugin_is_the_clusters_problem_until_it_is_mended(
    hub, dispatcher, config, script, fields, said
):
    config.write(config.plugin(script, **fields))
    async with dispatcher():
        assert "hunter2" not in await problem_saying(hub, said)
        if "SSO" in said:
            config.plugin(printing(token=config.token))
            await eventually(lambda: not hub.surveys["c1"].problems)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"user": {}}, "system:anonymous"),
        ({"user": {"tokenFile": "/dev/null"}}, "tokenFile gives no credentials"),
        ({"user": {"auth-provider": {"name": "azure"}}}, "auth-provider 'azure' is not supported"),
        ({"user": {"token": "any", "as-groups": ["ml"]}}, "no `as`"),
        ({"context": {"user": "typo"}}, "no user 'typo'"),
        ({"cluster": {"proxy-url": f"socks4://{LOOPBACK}:1"}}, "scheme is 'socks4'"),
    ],
)
async def test_a_kubeconfig_that_cannot_be_honoured_is_refused_by_name(hub, dispatcher, config, changes, said):
    config.write(**changes)
    async with dispatcher():
        assert await problem_saying(hub, said)


@pytest.mark.slow
async def test_a_hung_plugin_is_named_and_ended_with_its_children(hub, dispatcher, config):
    config.write(config.plugin("sleep 120 & echo $! >> children; wait"))
    async with dispatcher():
        assert await problem_saying(hub, "login plugin")
        children = config.folder / "children"
        [child] = await eventually(lambda: children.exists() and children.read_text().split())
        config.plugin("exit 1")
        await eventually(lambda: not is_running(child), 60)


async def test_a_plugin_is_told_of_its_cluster_and_run_again_before_its_token_expires(config, plane, kube_namespace):
    first = printing(token=config.token, expirationTimestamp=stamp(utc_now() + timedelta(seconds=2)))
    user = config.plugin(f'echo "$KUBERNETES_EXEC_INFO" > "$1$SUFFIX"; {first}')
    user["exec"] |= {"args": ["info"], "env": [{"name": "SUFFIX", "value": ".json"}], "provideClusterInfo": True}
    config.write(user)

    async def is_the_account():
        return (await who_is(api))["username"].endswith(":lowtide")

    async with config.api() as api:
        assert (await who_is(api))["username"] == "admin"
        config.plugin(printing(token=account_token(plane, kube_namespace)))
        await eventually(is_the_account)
    told = json.loads((config.folder / "info.json").read_text())["spec"]
    assert (told["interactive"], told["cluster"]["server"]) == (False, plane.api.configuration.host)


async def test_requests_are_made_as_the_user_that_the_kubeconfig_names(config):
    acting = {"as": "jo", "as-uid": "7", "as-groups": ["a", "b"], "as-user-extra": {"example.com/why": ["x", "y"]}}
    config.write({"token": config.token} | acting)
    async with config.api() as api:
        found = await who_is(api)
    assert (found["username"], found["uid"], found["groups"][:2]) == ("jo", "7", ["a", "b"])
    assert found["extra"] == {"example.com/why": ["x", "y"]}


async def test_a_socks_proxy_is_used_and_its_failure_is_an_outage(config, proxy):
    config.write(cluster={"proxy-url": f"socks5://{LOOPBACK}:{proxy.port}"})
    async with config.api() as api:
        assert (await who_is(api))["username"] == "admin"
        assert proxy.connections == 1
        proxy.cut()
        with pytest.raises(Unavailable, match="cannot reach"):
            await who_is(api)


@pytest.mark.slow
async def test_watches_log_in_as_other_requests_do(config, proxy, plane, kube_namespace):
    """The account itself may only act as another."""
    token, rbac = account_token(plane, kube_namespace), RbacAuthorizationV1Api(plane.api)
    named = {"metadata": {"name": kube_namespace}}
    rbac.create_cluster_role(
        named | {"rules": [{"apiGroups": [""], "resources": ["users", "groups"], "verbs": ["impersonate"]}]}
    )
    account = {"kind": "ServiceAccount", "name": "lowtide", "namespace": kube_namespace}
    rbac.create_cluster_role_binding(
        named | {"roleRef": {"kind": "ClusterRole", "name": kube_namespace, "apiGroup": ""}, "subjects": [account]}
    )
    user = config.plugin(printing(token=token)) | {"as": "jo", "as-groups": ["ml", "system:masters"]}
    config.write(user, cluster={"proxy-url": f"socks5://{LOOPBACK}:{proxy.port}"})
    plane.batch.create_namespaced_job(kube_namespace, job_of(suspend=True))
    async with config.api() as api, aclosing(Informer(api, JOB, dict)) as informer:
        assert await informer.objects()
    assert proxy.connections


async def test_jobs_go_to_the_contexts_namespace_and_are_followed_when_it_changes(hub, config, plane, kube_namespace):
    config.write(context={"namespace": kube_namespace})
    run = hub.order()
    async with hub.dispatcher(config.folder):
        await hub.reaches(run, "created")
    assert len(plane.jobs(kube_namespace)) == 1
    config.write()
    hub.cancel(run)
    async with hub.dispatcher(config.folder):
        assert (await hub.end_of(run)).outcome == "stopped"


async def test_a_job_in_the_default_namespace_is_not_lost_once_the_context_names_another(hub, config, kube_namespace):
    run = hub.order()
    async with hub.dispatcher(config.folder):
        await hub.reaches(run, "created")
    config.write(context={"namespace": kube_namespace})
    hub.cancel(run)
    async with hub.dispatcher(config.folder / "another-spool"):
        assert (await hub.end_of(run)).outcome == "stopped"


async def test_a_stated_namespace_wins_over_the_contexts(hub, dispatcher, config, plane, kube_namespace):
    config.write(context={"namespace": "default"})
    async with dispatcher():
        await hub.reaches(hub.order(), "created")
    assert len(plane.jobs(kube_namespace)) == 1


@pytest.fixture
async def busy_server(config):
    """A real API server cannot be overloaded on demand. This one gives the listed answers, and notes when."""
    answers, asked_at = [], []

    async def answer(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        asked_at.append(time.monotonic())
        status, seconds = answers.pop(0) if answers else (200, 0)
        writer.write(f"HTTP/1.1 {status} \r\nRetry-After: {seconds}\r\nConnection: close\r\n\r\n{{}}".encode())
        writer.close()

    async with await asyncio.start_server(answer, LOOPBACK) as server:
        config.write(cluster={"server": f"http://{LOOPBACK}:{server.sockets[0].getsockname()[1]}"})
        yield answers, asked_at


@pytest.mark.parametrize(("method", "status"), [("POST", 429), ("GET", 503)])
async def test_a_request_is_repeated_no_sooner_than_the_server_asks(config, busy_server, method, status):
    answers, asked_at = busy_server
    answers.append((status, 1))
    async with config.api() as api:
        assert await api.send(method, "/") == {}
    assert asked_at[1] - asked_at[0] >= 1


@pytest.mark.parametrize("status", [429, 503])
async def test_a_long_wait_holds_back_other_requests_too(config, busy_server, status):
    answers, asked_at = busy_server
    answers.append((status, 60))
    async with config.api() as api:
        with pytest.raises(Rejected):
            await api.send("GET", "/one")
        with pytest.raises(Rejected, match="asked us to wait"):
            await api.send("GET", "/another")
    assert len(asked_at) == 1


async def test_a_write_that_may_have_been_made_is_not_repeated(config, busy_server):
    answers, asked_at = busy_server
    answers.append((504, 1))
    async with config.api() as api:
        with pytest.raises(Rejected):
            await api.send("POST", "/")
    assert len(asked_at) == 1
