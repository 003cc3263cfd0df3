"""`lowtide audit`, and the changes in `lowtide report`."""


def test_a_change_of_watts_is_in_the_log_and_in_the_report(up):
    up.hub.send("PATCH", "clusters/clean", {"watt_cpu": 7.25})
    page = up.run("audit", "--subject", "clean", "--limit", "1", "--json").json()
    assert [(each["actor"], each["after"]) for each in page["entries"]] == [("admin", {"watt_cpu": 7.25})]
    assert page["next"]
    assert "→ 7.25" in up.run("audit", "--action", "cluster.changed", "--from", "1h", "--limit", "0").out
    assert "→ 7.25" in up.run("report").out.partition("Changes in this period")[2]


def test_the_log_names_each_entry_s_team_and_only_the_items_of_a_list_that_changed(up):
    up.hub.send("POST", "teams", {"name": "audited"})
    up.hub.send("POST", "teams/audited/tokens")
    up.hub.send("DELETE", "teams/audited")
    head, _, newest, *_ = up.run("audit", "--team", "audited", "--action", "token").out.splitlines()
    assert head.split()[3:6] == ["ACTION", "SUBJECT", "TEAM"]
    assert newest.split()[4:7] == ["audited", "audited", "tokens:"]
    assert "→" not in newest
