SIZE = ("--cpu", 8, "--mem-gb", 32)


def test_a_cluster_is_added_listed_and_removed(up):
    added = up.run("clusters", "add", "shed", "--local", "--carbon-intensity", 40, *SIZE, "--json").json()
    assert (added["status"], added["cpu_available"]) == ("ready", 8)
    assert "shed ready 40 g/kWh, fixed local 8 of 8" in " ".join(up.run("clusters").out.split())

    assert up.run("clusters", "remove", "shed").code == 0
    assert {each["name"] for each in up.run("clusters", "--json").json()["clusters"]} == {"clean", "dirty"}


def test_a_missing_context_is_named_and_nothing_is_stored(up):
    outcome = up.run("clusters", "add", "london", "--zone", "GB", "--context", "prod-london", *SIZE)

    assert (outcome.code, outcome.out) == (2, "")
    assert all(part in outcome.err for part in ("london was not added", "context", "prod-london", "--force"))
    assert up.hub.cluster_names() == {"clean", "dirty"}


def test_a_zone_with_no_source_is_refused_even_by_force(up):
    outcome = up.run("clusters", "add", "berlin", "--local", "--zone", "DE", "--force", *SIZE)

    assert (outcome.code, outcome.out) == (2, "")
    assert all(part in outcome.err for part in ("'DE'", "LOWTIDE_ELECTRICITY_MAPS_TOKEN", "carbon_intensity"))
    assert up.hub.cluster_names() == {"clean", "dirty"}


def test_a_cluster_with_a_running_job_is_not_removed(up):
    up.hub.running(up.hub.submit(job_id="tenant", command=up.held_command("tenant")))

    outcome = up.run("clusters", "remove", "clean")

    assert outcome.code == 2
    assert "'tenant'" in outcome.err
    assert "clean" in up.hub.cluster_names()
