"""What `pip install ./client` leaves out is missed only by the commands that need the servers."""

import json
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
import pytest

from lowtide_cli.installed import ONLY_THE_CLIENT
from rigs.fleet import open_fleet

CHECKOUT = Path(__file__).parents[2]
WHOLE, LIGHT = (tomllib.loads((CHECKOUT / each / "pyproject.toml").read_text()) for each in (".", "client"))
NEED_THE_SERVERS = {"backup", "forecast", "pin", "plan", "release_jobs", "replay", "serve", "up", "wait"}
GUARDED = "lowtide_cli.doctor.servers"
"""It imports the servers' libraries only where they are installed."""


def names_in(project):
    return {re.match(r"[\w.-]+", each)[0] for each in project["project"]["dependencies"]}


@pytest.fixture(scope="module")
def left_out():
    """The modules of the whole that the client lacks."""
    missing = names_in(WHOLE) - names_in(LIGHT)
    libraries = {name for name, of in packages_distributions().items() if missing & set(map(spelt_plainly, of))}
    ours = {Path(each).name for each in WHOLE["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]}
    return libraries | ours - {"lowtide", "lowtide_cli"}


def spelt_plainly(distribution):
    return distribution.lower().replace("_", "-")


def test_the_client_asks_for_the_same_releases_as_the_whole():
    assert set(LIGHT["project"]["dependencies"]) < set(WHOLE["project"]["dependencies"])
    assert all(LIGHT["project"][key] == WHOLE["project"][key] for key in ("requires-python", "scripts", "license"))


def test_the_client_and_its_commands_import_only_what_is_installed_with_them(left_out):
    graph = grimp.build_graph(
        "lowtide", "lowtide_cli", include_external_packages=True, exclude_type_checking_imports=True, cache_dir=None
    )
    for module in graph.modules:
        if "." in module:
            graph.add_import(importer=module, imported=module.rpartition(".")[0])
    for imported in graph.find_modules_directly_imported_by(GUARDED):
        graph.remove_import(importer=GUARDED, imported=imported)

    def lacks(module):
        return graph.find_upstream_modules(module) & left_out

    commands = {each.rpartition(".")[2]: lacks(each) for each in graph.find_children("lowtide_cli.commands")}
    assert {name: commands[name] for name in commands.keys() - NEED_THE_SERVERS if commands[name]} == {}
    assert all(commands[name] for name in NEED_THE_SERVERS)
    assert lacks("lowtide.client") == set()


def test_importing_the_client_loads_neither_numpy_nor_a_solver_nor_a_server(left_out):
    program = "import sys, lowtide.client; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert {"numpy", "numba", "ortools", "fastapi", "lowtide_hub"} <= left_out
    assert left_out.isdisjoint(loaded)


def test_without_the_servers_their_commands_say_what_to_install_and_doctor_does_not_miss_them(left_out):
    hiding = f"import sys; sys.modules.update(dict.fromkeys({sorted(left_out)}))"
    command = [sys.executable, "-c", f"{hiding}; from lowtide_cli.main import main; main()"]
    with open_fleet(command) as light:
        refused = light.run("up", "--port", 0, "--engine-port", 0)
        checks = json.loads(light.run("doctor", "--json", LOWTIDE_REDIS_URL=light.url("dispatcher")).out)["checks"]
    assert (refused.code, refused.err.replace("lowtide: ", "").strip()) == (1, ONLY_THE_CLIENT)
    assert {each["check"] for each in checks if each["status"] == "failed"} == {"hub"}
