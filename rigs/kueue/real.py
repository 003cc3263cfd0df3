"""Kueue itself, from a binary that someone else has built. It listens on loopback only."""

import base64
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from rigs.certificates import write_self_signed
from rigs.kueue.objects import CRDS, GROUP, NAMESPACE, VERSION, Object
from rigs.ports import LOOPBACK, free_port
from rigs.processes import Process, scratch_folder
from rigs.server import Server

_CONVERTED = ("localqueues", "clusterqueues", "workloads", "cohorts", "multikueueclusters")
_WEBHOOKS = "/apis/admissionregistration.k8s.io/v1"


@contextmanager
def running_kueue(binary: Path, http: httpx.Client, kubeconfig: Path) -> Iterator[None]:
    """Its CRDs must be installed. It leaves MultiKueue's nominations to Lowtide."""
    webhook_port, health = free_port(), f"{LOOPBACK}:{free_port()}"
    config = {
        "apiVersion": f"config.{GROUP}/{VERSION}",
        "kind": "Configuration",
        "namespace": NAMESPACE,
        "health": {"healthProbeBindAddress": health},
        "metrics": {"bindAddress": "0"},
        "leaderElection": {"leaderElect": False},
        "featureGates": {"VisibilityOnDemand": False},
        "integrations": {"frameworks": ["batch/job"]},
        "multiKueue": {"dispatcherName": "lowtide.dev/carbon"},
    }
    with scratch_folder("kueue") as folder, httpx.Client(trust_env=False) as plain:
        write_self_signed(folder / "tls.crt", folder / "tls.key")
        config["webhook"] = {"host": LOOPBACK, "port": webhook_port, "certDir": str(folder)}
        (folder / "config.json").write_text(json.dumps(config))
        url, authority = f"https://{LOOPBACK}:{webhook_port}", base64.b64encode((folder / "tls.crt").read_bytes())

        def is_ready() -> bool:
            try:
                return plain.get(f"http://{health}/readyz").is_success
            except httpx.TransportError:
                return False

        _prepare_for_its_certificates(http, url)
        command = [binary, "--config=config.json", f"--kubeconfig={kubeconfig}"]
        with Server(Process("kueue", command, folder), lambda: is_ready() and _has_started(folder)):
            _add_webhooks(http, url, authority.decode())
            yield


def _has_started(folder: Path) -> bool:
    """It answers its probes while it only makes certificates, too."""
    return "Serving webhook server" in (folder / "kueue.log").read_text(errors="replace")


def _prepare_for_its_certificates(http: httpx.Client, url: str) -> None:
    """It starts only once it has made certificates and put them in these places. Nothing then uses them."""
    secret = {"metadata": {"name": "kueue-webhook-server-cert"}}
    http.post(f"/api/v1/namespaces/{NAMESPACE}/secrets", json=secret).raise_for_status()
    webhook = {"clientConfig": {"url": f"{url}/convert"}, "conversionReviewVersions": ["v1"]}
    for plural in _CONVERTED:
        patch = {"spec": {"conversion": {"strategy": "Webhook", "webhook": webhook}}}
        headers = {"Content-Type": "application/merge-patch+json"}
        http.patch(f"{CRDS}/{plural}.{GROUP}", json=patch, headers=headers).raise_for_status()


def _add_webhooks(http: httpx.Client, url: str, authority: str) -> None:
    """Those that judge what Lowtide writes."""

    def webhook(group: str, version: str, kind: str) -> Object:
        rule = {"apiGroups": [group], "apiVersions": [version], "operations": ["CREATE", "UPDATE"]}
        return {
            "name": f"{kind}.{GROUP}",
            "clientConfig": {
                "url": f"{url}/validate-{group.replace('.', '-')}-{version}-{kind}",
                "caBundle": authority,
            },
            "rules": [rule | {"resources": [f"{kind}s", *[f"{kind}s/status"] * (group == GROUP)]}],
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
        }

    hooks = [webhook(GROUP, VERSION, "workload"), webhook("batch", "v1", "job")]
    body = {"metadata": {"name": "kueue-on-loopback"}, "webhooks": hooks}
    http.post(f"{_WEBHOOKS}/validatingwebhookconfigurations", json=body).raise_for_status()
