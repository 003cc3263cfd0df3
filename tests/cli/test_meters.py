import socket

from rigs.ports import LOOPBACK, free_port
from tests.cli.test_gpu_types import words


def test_a_clusters_meters_are_set_checked_and_removed_without_showing_their_login(up):
    port = free_port()
    address = f"{LOOPBACK}:{port}"
    said = words(up.run("clusters", "meters", "clean", "-", stdin=f"http://reader:s3cret@{address}\n"))
    assert f"clean: its meters are read at http://***@{address}" in said
    with socket.create_server((LOOPBACK, port)):  # silent, so that no reading fails before the receipt is shown
        ran = words(up.run("run", "--cluster", "clean", "--", "true"))
    assert "modelled, because its meters have not been read yet" in ran
    assert "its Prometheus could not be reached" in words(up.run("doctor"))
    assert up.run("clusters", "meters", "clean", "none", "--json").json()["prometheus_url"] is None
