"""Lowtide installed outside the checkout.

To be quick, a fresh venv gets Lowtide alone and borrows the third-party packages of ours. That would hide an
undeclared dependency, so those are checked apart. pip needs its index, for the build backend.
"""

import ast
import json
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from datetime import timedelta
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from lowtide.clock import utc_now
from lowtide.figures import stamp
from rigs.fleet import open_fleet
from rigs.hub import PATIENCE_SECONDS
from rigs.waiting import until

pytestmark = pytest.mark.install

CHECKOUT = Path(__file__).resolve().parents[3]
PYPROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
PACKAGES = [path.parent for pattern in ("*", "services/*/*", "cli/*") for path in CHECKOUT.glob(f"{pattern}/py.typed")]
BORROWED = sorted({sysconfig.get_path("purelib"), sysconfig.get_path("platlib")})
PIP = (sys.executable, "-m", "pip", "--quiet")
TELL_ORIGINS = "import json, sys; print(json.dumps([sys.path, [__import__(name).__file__ for name in sys.argv[1:]]]))"


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository of its own, so that what is not yet committed is tested too."""
    copy = tmp_path_factory.mktemp("repository")
    shutil.copytree(CHECKOUT, copy, ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache"), dirs_exist_ok=True)
    git = ("git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    for step in (("init",), ("add", "."), ("commit", "--message", "Snapshot")):
        run(*git, *step, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*PIP, "wheel", "--no-deps", repository, cwd=folder)
    [path] = folder.glob("*.whl")
    return path


@pytest.fixture(params=["wheel", "git URL"])
def installed(request, repository, tmp_path):
    source = request.getfixturevalue("wheel") if request.param == "wheel" else f"git+{repository.as_uri()}"
    home = tmp_path / "venv"
    venv.create(home, symlinks=True)
    run(*PIP, "--python", home / "bin/python", "install", "--no-deps", source, cwd=tmp_path)
    # Python reads no .pth file in a folder that another one names, so our editable install stays out of sight.
    [site_packages] = home.glob("lib/*/site-packages")
    (site_packages / "borrowed.pth").write_text("\n".join(BORROWED))
    return home


def test_the_installed_demo_reaches_a_receipt_from_another_folder(installed, tmp_path):
    names = [package.name for package in PACKAGES]
    path, origins = json.loads(run(installed / "bin/python", "-I", "-c", TELL_ORIGINS, *names, cwd=tmp_path))
    assert {Path(origin).is_relative_to(installed) for origin in origins} == {True}
    assert {entry for entry in path if Path(entry).is_relative_to(CHECKOUT)} <= set(BORROWED)

    with open_fleet([installed / "bin/lowtide"], LOWTIDE_SLOT_SECONDS=None) as fleet:
        [demo] = fleet.define_up("--demo").start().servers["up"]
        until(lambda: all(word in demo.out for word in ("waits", "runs", "receipt", "Try next")), PATIENCE_SECONDS)

        [record, *_] = fleet.run("jobs", "--phase", "Completed", "--json").json()["appwrappers"]
        assert record["receipt"]["co2_g"] > 0
        assert record["receipt"]["synthetic"]
        assert fleet.run("logs", record["job_id"]).out.endswith("done\n")
        assert fleet.stop("up").code == 0


def test_the_wheel_holds_every_file_of_every_package_and_nothing_else(wheel):
    files = {
        path.relative_to(package.parent).as_posix()
        for package in PACKAGES
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == files


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def distribution_in(requirement):
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def test_every_third_party_import_is_a_declared_dependency():
    project = PYPROJECT["project"]
    extras = [each for extra, wanted in project["optional-dependencies"].items() if extra != "dev" for each in wanted]
    declared = set(map(distribution_in, project["dependencies"] + extras))
    imported = {name for package in PACKAGES for path in package.rglob("*.py") for name in imports_of(path)}
    third_party = imported - sys.stdlib_module_names - {package.name for package in PACKAGES}
    providers = {"libvirt": ["libvirt-python"], **packages_distributions()}  # an extra, which may not be installed

    assert "fastapi" in third_party
    assert {name for name in third_party if declared.isdisjoint(map(distribution_in, providers.get(name, ())))} == set()


def test_the_client_alone_takes_a_job_to_its_receipt(repository, tmp_path):
    """It borrows nothing: pip brings what client/pyproject.toml declares."""
    venv.create(home := tmp_path / "venv", symlinks=True)
    source, python = f"git+{repository.as_uri()}#subdirectory=client", home / "bin/python"
    run(*PIP, "--python", python, "install", "--no-compile", "-c", CHECKOUT / "constraints.txt", source, cwd=tmp_path)
    [site_packages] = home.glob("lib/*/site-packages")
    assert {"numpy", "numba", "ortools", "fastapi", "lowtide_hub"}.isdisjoint(x.name for x in site_packages.iterdir())
    assert (site_packages / "lowtide/py.typed").exists()

    with open_fleet() as fleet, open_fleet([home / "bin/lowtide"], LOWTIDE_URL=fleet.url("hub")) as light:
        fleet.define_up().start().hub.add_cluster("here", carbon_intensity=100)
        light.env["LOWTIDE_TOKEN"] = fleet.token
        job = {"job_id": "later", "cpu": 1, "mem_gb": 1, "not_before": stamp(utc_now() + timedelta(hours=1))}
        later = light.write("later.json", json.dumps(job))
        assert light.run("run", "--id", "now", "--runtime", "5s", "--", "echo", "hello").out == "hello\n"
        for words, said in (
            (("quote", "-"), "here"),
            (("submit", later), "later submitted"),
            (("jobs",), "later"),
            (("logs", "now"), "hello"),
            (("explain", "now"), "Receipt"),
            (("cancel", "later"), "cancelled"),
            (("report",), "admin"),
            (("doctor",), "0 failed"),
        ):
            outcome = light.run(*words, stdin="{cpu: 1, mem_gb: 1}")
            assert (outcome.code, said in outcome.out) == (0, True), outcome
        refused = light.run("serve", "hub", "--port", 0)
        assert (refused.code, "pip install ." in refused.err) == (1, True)
