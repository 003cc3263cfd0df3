"""The alerts, the dashboards and the page that lists the metrics."""

import json
import re
from pathlib import Path

import yaml

from rigs.metrics_reference import declared_metrics

ROOT = Path(__file__).parents[3]
FILES = ROOT / "deploy/helm/lowtide/files/monitoring"
COMPOSE = ROOT / "deploy/compose/prometheus"
ALERTS = FILES / "alerts.yml"
OPERATOR_ALERTS = FILES / "operator-alerts.yml"
GROUPS = [group for path in (ALERTS, OPERATOR_ALERTS) for group in yaml.safe_load(path.read_text())["groups"]]
RULES = {rule["alert"]: rule for group in GROUPS for rule in group["rules"]}
DASHBOARDS = {path.name: json.loads(path.read_text()) for path in (FILES / "dashboards").iterdir()}


def dashboard_queries():
    """As Grafana sends them with "All" chosen. A variable's query becomes one for the series that have its label."""
    for dashboard in DASHBOARDS.values():
        chosen = {"__rate_interval": "1m"}
        for variable in dashboard["templating"]["list"]:
            if variable["type"] == "query":
                chosen[variable["name"]] = variable["allValue"]
                yield re.sub(r"label_values\((\w+), (\w+)\)", r'\1{\2!=""}', variable["query"])
        for target in (target for panel in dashboard["panels"] for target in panel["targets"]):
            yield re.sub(r"\$(\w+)", lambda found, chosen=chosen: chosen[found[1]], target["expr"])


def metrics_in(query):
    return set(re.findall(r"\b[a-z]\w*_\w+\b(?!\()", re.sub(r"\{.*?\}|by \(.*?\)", "", query)))


def documented_metrics():
    """Each one's labels, by its name, as the generated page lists them."""
    return {metric.name: set(metric.labels) for metrics in declared_metrics().values() for metric in metrics}
