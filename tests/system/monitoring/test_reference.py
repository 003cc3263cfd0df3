from tests.system.monitoring.files import RULES, dashboard_queries, documented_metrics, metrics_in


def test_dashboards_and_alerts_name_only_metrics_that_exist():
    queries = [*dashboard_queries(), *(rule["expr"] for rule in RULES.values())]
    named = {name.removesuffix("_bucket").replace("_created", "_total") for q in queries for name in metrics_in(q)}

    assert named
    assert named <= set(documented_metrics())
