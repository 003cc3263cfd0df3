"""Kueue's webhook, as it treats a namespace that has a LocalQueue named `default`."""

import json
import ssl
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from kubernetes.client import AdmissionregistrationV1Api

from lowtide.pods import KUEUE_QUEUE
from rigs.certificates import write_self_signed
from rigs.ports import LOOPBACK
from rigs.waiting import until
from tests.dispatcher.users_jobs import job_of


class _Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        labels = {KUEUE_QUEUE: "default"} | request["object"]["metadata"].get("labels", {})
        patch = [{"op": "add", "path": "/metadata/labels", "value": labels}]
        if request["kind"]["kind"] == "Job":
            patch.append({"op": "add", "path": "/spec/suspend", "value": True})
        response = {"uid": request["uid"], "allowed": True, "patchType": "JSONPatch"}
        response["patch"] = b64encode(json.dumps(patch).encode()).decode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(review | {"response": response}).encode())

    def log_message(self, *_):
        pass


@contextmanager
def default_queue(plane, namespace, folder):
    """Label each new Job and Deployment of the namespace, and suspend the Jobs."""
    certificate, key = folder / "webhook.crt", folder / "webhook.key"
    write_self_signed(certificate, key)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    api = AdmissionregistrationV1Api(plane.api)
    with ThreadingHTTPServer((LOOPBACK, 0), _Webhook) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        rule = {"apiGroups": ["batch", "apps"], "apiVersions": ["v1"], "resources": ["jobs", "deployments"]}
        webhook = {
            "name": "default-queue.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
            "rules": [rule | {"operations": ["CREATE"]}],
            "clientConfig": {
                "url": f"https://{LOOPBACK}:{server.server_port}",
                "caBundle": b64encode(certificate.read_bytes()).decode(),
            },
        }
        api.create_mutating_webhook_configuration({"metadata": {"name": namespace}, "webhooks": [webhook]})
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            until(
                lambda: plane.batch.create_namespaced_job(namespace, job_of(), dry_run="All").spec.suspend,
                60,
                "the webhook",
            )
            yield
        finally:
            api.delete_mutating_webhook_configuration(namespace)
            server.shutdown()
