"""Series are in promtool's notation, with one value a minute: `0x9 1x9` is ten zeros and then ten ones."""

import json
import re
import shutil

import pytest

from rigs.prometheus import promtool
from tests.system.monitoring.files import ALERTS, COMPOSE, OPERATOR_ALERTS, RULES

SHOP = {"routed_service": "shop/search"}
ROUTED = 'routed_service="shop/search"'


def first_and_later_counts(alert, counter, bad, good, labels):
    """One that is born at minute 20 and counts again at 60, an old one, one born at 0, and a harmless one."""
    born = {f"{counter}_total{{{bad}}}": "_x20 1x39 2x30", f"{counter}_created{{{bad}}}": "_x20 1200x70"}
    old = {f"{counter}_total{{{bad}}}": "_x20 7x30", f"{counter}_created{{{bad}}}": "_x20 0x30"}
    unused = {f"{counter}_total{{{bad}}}": "0x30", f"{counter}_created{{{bad}}}": "0x30"}
    harmless = {f"{counter}_total{{{good}}}": "1+5x30", f"{counter}_created{{{good}}}": "0x30"}
    return [
        (alert, born, {19: [], 21: [labels], 40: [], 61: [labels], 80: []}),
        (alert, old, {21: []}),
        (alert, unused, {5: []}),
        (alert, harmless, {5: []}),
    ]


# An alert, some series, and the labels with which it fires at some minutes.
CASES = [
    (
        "LowtideCarbonStale",
        {
            'lowtide_carbon_fallback{zone="GB",to="last-answer",instance="a"}': "1x19 0x40",
            'lowtide_carbon_fallback{zone="GB",to="own-forecast",instance="a"}': "0x19 1x20 0x20",
            'lowtide_carbon_fallback{zone="GB",to="unknown",instance="b"}': "0x19 1x20 0x20",
            'lowtide_carbon_fallback{zone="DE",to="next-source"}': "1x60",
        },
        {25: [], 35: [{"zone": "GB"}], 45: []},
    ),
    (
        "LowtideJobsLate",
        {'lowtide_jobs_late_total{instance="a"}': "0x9 1x60", 'lowtide_jobs_late_total{instance="b"}': "4x4 0x65"},
        {8: [], 11: [{}], 45: []},
    ),
    (
        "LowtideJobsWillBeLate",
        {'lowtide_jobs_will_be_late{instance="a"}': "0x9 2x9 0x20", 'lowtide_jobs_will_be_late{instance="b"}': "0x40"},
        {8: [], 10: [{}], 21: []},
    ),
    ("LowtideWebhooksGivenUp", {"lowtide_webhooks_given_up_total": "0x9 3x60"}, {8: [], 11: [{}], 45: []}),
    (
        "LowtideLedgerAtFloor",
        {
            f'scheduler_credit_balance{{{ROUTED},instance="a"}}': "-0.5x9 -0.49 -0.6x9 0x20",
            f'scheduler_credit_balance{{{ROUTED},instance="b"}}': "-0.5x9 -0.49 -0.6x9 0x20",
            f'scheduler_credit_floor{{{ROUTED},instance="a"}}': "-0.5x40",
            f'scheduler_credit_floor{{{ROUTED},instance="b"}}': "-0.5x40",
            'scheduler_credit_balance{routed_service="shop/deep"}': "-1.5x40",
            'scheduler_credit_floor{routed_service="shop/deep"}': "-2x40",
        },
        {10: [], 16: [SHOP], 30: []},
    ),
    *first_and_later_counts(
        "LowtideEventsDeadLettered",
        "lowtide_bus_events",
        'queue="hub.runs",verdict="dead-lettered"',
        'queue="hub.runs",verdict="handled"',
        {"queue": "hub.runs"},
    ),
    *first_and_later_counts(
        "LowtideCallsDeadLettered", "consumer_messages", f'{ROUTED},outcome="dead-lettered"', 'outcome="served"', SHOP
    ),
    *first_and_later_counts(
        "LowtideCallsExpired", "router_ingress_http_requests", f'{ROUTED},status="504"', 'status="200"', SHOP
    ),
    (
        "LowtideMetricsWithheld",
        {
            'lowtide_metrics_withheld{job="lowtide-decision-engine",instance="a"}': "4x9 stale",
            'lowtide_metrics_withheld{job="lowtide-router",instance="b"}': "0x20",
        },
        {3: [], 7: [{"job": "lowtide-decision-engine", "instance": "a"}], 15: []},
    ),
    (
        "LowtideServiceDown",
        {
            'up{job="lowtide-hub",instance="a"}': "0x9 1x20",
            'up{job="lowtide-hub",instance="b"}': "1x30",
            f'up{{job="search-router",instance="c",{ROUTED}}}': "1x9 0x20",
            'up{job="not-ours"}': "0x30",
        },
        {3: [], 6: [{"job": "lowtide-hub", "instance": "a"}], 16: [{"job": "search-router", "instance": "c", **SHOP}]},
    ),
    (
        "LowtideServiceMissing",
        {'up{job="lowtide-hub"}': "1x9 stale", 'up{job="lowtide-decision-engine"}': "1x30"},
        {8: [], 12: [], 16: [{"job": "lowtide-hub"}]},
    ),
    (
        "LowtideOperatorDown",
        {  # a handover, then no metrics at all, then a replica that runs and cannot lead
            'lowtide_operator_leader{instance="a"}': "1x4 stale",
            'lowtide_operator_leader{instance="b"}': "0x5 1x8 stale _x5 1x4 0x10",
        },
        {7: [], 14: [], 19: [{}], 23: [], 31: [{}]},
    ),
    (
        "LowtideCheckPending",
        {
            'lowtide_operator_oldest_pending_check_seconds{instance="a"}': "0x2 900 0x5 0+60x9 0x5",
            'lowtide_operator_oldest_pending_check_seconds{instance="b"}': "2x30",
        },
        {4: [], 12: [], 15: [{}], 22: []},
    ),
]


def expected(rule, labels):
    texts = {
        key: re.sub(r"\{\{ \$labels\.(\w+) \}\}", lambda found: labels[found[1]], rule["annotations"][key])
        for key in ("summary", "mend")
    }
    return {"exp_labels": rule["labels"] | labels, "exp_annotations": texts}


@pytest.mark.parametrize("alert", RULES)
def test_an_alert_fires_for_its_cause_and_not_otherwise(alert, tmp_path):
    cases = [(series, firing) for name, series, firing in CASES if name == alert]
    tests = [
        {
            "interval": "1m",
            "input_series": [{"series": name, "values": values} for name, values in series.items()],
            "alert_rule_test": [
                {
                    "alertname": alert,
                    "eval_time": f"{minute}m",
                    "exp_alerts": [expected(RULES[alert], x) for x in found],
                }
                for minute, found in firing.items()
            ],
        }
        for series, firing in cases
    ]
    files = [str(ALERTS), str(OPERATOR_ALERTS)]
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": files, "tests": tests}))

    assert {bool(found) for _, firing in cases for found in firing.values()} == {True, False}
    promtool("test", "rules", tmp_path / "test.yml")


def test_the_compose_config_is_valid(tmp_path):
    for path in (ALERTS, *COMPOSE.iterdir()):
        shutil.copy(path, tmp_path)
    (tmp_path / "token").write_text("made by the service `secrets`")
    config = tmp_path / "prometheus.yml"
    config.write_text(config.read_text().replace("/secrets/metrics", str(tmp_path)))
    promtool("check", "config", config)
