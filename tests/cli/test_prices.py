import json

from tests.cli.test_gpu_types import words


def test_prices_are_set_quoted_charged_and_changed(up):
    size = ("--carbon-intensity", 50, "--zone", "GB", "--cpu", 4, "--mem-gb", 8, "--local")
    added = up.run("clusters", "add", "rented", *size, "--cpu-hour", 0.5, "--mem-gb-hour", 0, "--egress-gb", 0.09)
    assert "rented 0.5 a CPU-hour, 0 a GiB-hour, 0.09 a GB of egress" in words(added)

    body = json.dumps({"cpu": 2, "mem_gb": 1, "runtime_minutes": 90})
    assert " 1.50 1.50 " in words(up.run("quote", "-", "--cluster", "rented", stdin=body))
    assert "It cost 0.0" in words(up.run("run", "--cluster", "rented", "--", "true"))
    assert "Saved Cost" in words(up.run("jobs"))

    changed = up.run("clusters", "prices", "rented", "--electricity", "--json").json()["prices"]
    assert (changed["electricity"], changed["cpu_hour"], changed["egress_gb"]) == (True, None, 0.09)
    assert "Give one kind" in words(up.run("clusters", "prices", "rented", "--electricity", "--cpu-hour", 1))
    assert up.run("clusters", "prices", "rented", "--clear", "--json").json()["prices"] is None
    up.run("clusters", "remove", "rented", "--force")
