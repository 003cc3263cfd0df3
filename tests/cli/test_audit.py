"""`lowtide audit`, and the changes in `lowtide report`."""


def test_a_change_of_watts_is_in_the_log_and_in_the_report(up):
    up.hub.send("PATCH", "clusters/clean", {"watt_cpu": 7.25})
    page = up.run("audit", "--subject", "clean", "--limit", "1", "--json").json()
    assert [(each["actor"], each["after"]) for each in page["entries"]] == [("admin", {"watt_cpu": 7.25})]
    assert page["next"]
    assert "→ 7.25" in up.run("audit", "--action", "cluster.changed", "--from", "1h", "--limit", "0").out
    assert "→ 7.25" in up.run("report").out.partition("Changes in this period")[2]
