"""A real API server as kubectl sees it, and Lowtide's processes beside it."""

import re
from datetime import UTC, datetime, timedelta

import yaml

from lowtide.kube.kinds import CRON_JOB, EVENT, JOB, SECRET, Kind
from lowtide_operator import kinds
from lowtide_operator.kueue import names
from rigs.helm import rendered
from rigs.waiting import until
from tests.operator import manifests

KINDS = {
    kind.name: kind
    for kind in (
        *kinds.MANAGED,
        SECRET,
        JOB,
        EVENT,
        CRON_JOB,
        kinds.TRAFFIC_SCHEDULE,
        kinds.ENSEMBLE,
        *(names.WORKLOAD, names.ADMISSION_CHECK, names.LOCAL_QUEUE, names.CLUSTER_QUEUE, names.MULTIKUEUE_CONFIG),
        Kind("ResourceFlavor", names.WORKLOAD.api_version, "resourceflavors"),
        Kind("MultiKueueCluster", names.WORKLOAD.api_version, "multikueueclusters"),
        Kind("ServiceAccount", "v1", "serviceaccounts"),
        Kind("ClusterRole", "rbac.authorization.k8s.io/v1", "clusterroles"),
        Kind("ClusterRoleBinding", "rbac.authorization.k8s.io/v1", "clusterrolebindings"),
        Kind("CustomResourceDefinition", "apiextensions.k8s.io/v1", "customresourcedefinitions"),
    )
}


def operators_kubeconfig(plane, http):
    """For the chart's service account, with the chart's role."""
    plane.add_namespace("lowtide")
    for each in rendered("--set", "operator.enabled=true", "--show-only", "templates/operator-rbac.yaml"):
        Kubectl(http, each["metadata"].get("namespace")).apply(each)
    path = "/api/v1/namespaces/lowtide/serviceaccounts/lowtide-operator/token"
    token = http.post(path, json={"spec": {}}).raise_for_status().json()["status"]["token"]
    config = yaml.safe_load(plane.kubeconfig.read_text())
    config["users"][0]["user"] = {"token": token}
    kubeconfig = plane.kubeconfig.with_name("operator.kubeconfig")
    kubeconfig.write_text(yaml.safe_dump(config))
    return kubeconfig


class Kubectl:
    def __init__(self, http, namespace=None):
        self.http, self.namespace = http, namespace

    def try_apply(self, manifest, manager="user", **query):
        path = KINDS[manifest["kind"]].path(self.namespace, manifest["metadata"]["name"])
        query |= {"fieldManager": manager, "fieldValidation": "Strict", "force": "true"}
        headers = {"Content-Type": "application/apply-patch+yaml"}
        return self.http.patch(path, json=manifest, params=query, headers=headers)

    def apply(self, *several, manager="user"):
        for each in several:
            response = self.try_apply(each, manager)
            assert response.is_success, response.text

    def install(self, *files):
        definitions = [each for file in files for each in yaml.safe_load_all(file.read_text()) if each]
        self.apply(*definitions)
        for spec in (each["spec"] for each in definitions):
            version = next(each["name"] for each in spec["versions"] if each["served"])
            path = f"/apis/{spec['group']}/{version}/{spec['names']['plural']}"
            until(lambda path=path: self.http.get(path).is_success)

    def get(self, kind, name):
        response = self.http.get(KINDS[kind].path(self.namespace, name))
        return None if response.status_code == 404 else response.raise_for_status().json()

    def patch(self, kind, name, changes, part=""):
        headers = {"Content-Type": "application/merge-patch+json"}
        path = KINDS[kind].path(self.namespace, name) + part
        self.http.patch(path, json=changes, headers=headers).raise_for_status()

    def delete(self, kind, name=""):
        self.http.delete(KINDS[kind].path(self.namespace, name)).raise_for_status()

    def made(self):
        """The operator's objects, by `Kind/name`."""
        query = {"labelSelector": "app.kubernetes.io/managed-by=lowtide-operator"}
        lists = {kind.name: self.http.get(kind.path(self.namespace), params=query) for kind in kinds.MANAGED}
        return {
            f"{kind}/{each['metadata']['name']}": each
            for kind, found in lists.items()
            if found.status_code != 404
            for each in found.json()["items"]
        }

    def status(self, kind="TrafficSchedule", name="plan"):
        return self.get(kind, name).get("status", {})

    def reasons(self, *which):
        return {each["type"]: each["reason"] for each in self.status(*which).get("conditions", ())}

    def await_reasons(self, *which, **wanted):
        try:
            until(lambda: wanted.items() <= self.reasons(*which).items(), what=str(wanted))
        except AssertionError as error:
            raise AssertionError(f"{error}: {self.status(*which)}") from None

    def ceilings(self):
        """Of the router, the consumer and the full flavour."""
        found = [self.get("ScaledObject", f"shop-{part}") for part in ("router", "consumer", "precision-100")]
        return tuple(each and each["spec"]["maxReplicaCount"] for each in found)

    def open_shop(self, **spec):
        broker = manifests.secret("lowtide-broker", url="amqp://broker.invalid/")
        flavours = map(manifests.flavour, manifests.PRECISIONS)
        self.apply(broker, manifests.service(), *flavours, manifests.schedule(**spec))


class Site:
    """`lowtide up`, and the operator under the chart's service account."""

    def __init__(self, fleet, kubeconfig):
        self.fleet, self._kubeconfig = fleet, kubeconfig

    def start(self, carbon=100, resync_seconds=0.3, evaluate_seconds=0.5):
        self.set_carbon(carbon)
        self.fleet.env |= {
            "KUBECONFIG": self._kubeconfig,
            "LOWTIDE_TOKEN": "the-admin-token-of-this-test",
            "LOWTIDE_CARBON": self.fleet.folder / "carbon.csv",
            "LOWTIDE_ENGINE_URL": self.fleet.url("decision-engine"),
            "LOWTIDE_LEASE_SECONDS": 6,
            "LOWTIDE_RESYNC_SECONDS": resync_seconds,
            "LOWTIDE_EVALUATE_SECONDS": evaluate_seconds,
        }
        self.fleet.define_up().define_service("operator").start()

    def set_carbon(self, value):
        hour = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
        rows = (f"{(hour + timedelta(hours=ahead)).isoformat()},{value}\n" for ahead in range(-30, 30))
        self.fleet.write("carbon.csv", "datetime,GB\n" + "".join(rows))

    def call(self, service, method, path, body=None):
        headers = {"Authorization": f"Bearer {self.fleet.env['LOWTIDE_TOKEN']}"}
        response = self.fleet.http.request(method, self.fleet.url(service) + path, json=body, headers=headers)
        assert response.is_success, response.text
        return response.json()

    def routed(self):
        return self.call("decision-engine", "GET", "/services")["services"]

    def count(self, metric, labels="", server="operator"):
        text = self.fleet.http.get(f"{self.fleet.url(server)}/metrics").text
        return sum(map(float, re.findall(rf"^lowtide_operator_{metric}_total.*{labels}.* (\S+)$", text, re.MULTILINE)))

    def leads(self, server):
        return "\nlowtide_operator_leader 1" in self.fleet.http.get(f"{self.fleet.url(server)}/metrics").text

    def await_passes(self, more=3):
        before = self.count("passes", "traffic")
        until(lambda: self.count("passes", "traffic") >= before + more)
