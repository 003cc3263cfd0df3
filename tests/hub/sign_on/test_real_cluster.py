"""A service account of a real Kubernetes API server."""

import ssl

import httpx
import pytest
import yaml

from lowtide.clock import utc_now
from rigs.kubernetes import running_control_planes
from rigs.processes import scratch_folder
from tests.hub.conftest import Hub
from tests.hub.sign_on.makers import status, trusting, whoami

pytestmark = pytest.mark.slow


async def test_a_service_account_acts_for_its_team_only_with_a_token_made_for_lowtide(tmp_path):
    with scratch_folder("kubernetes") as folder, running_control_planes(folder, "one") as planes:
        config, ca_file = yaml.safe_load(planes.kubeconfig.read_text()), folder / "tls.crt"
        url, admins = config["clusters"][0]["cluster"]["server"], config["users"][0]["user"]["token"]
        tls, path = (
            ssl.create_default_context(cafile=ca_file),
            "api/v1/namespaces/default/serviceaccounts/default/token",
        )
        async with httpx.AsyncClient(
            verify=tls, headers={"Authorization": f"Bearer {admins}"}, trust_env=False, timeout=60
        ) as kube:
            made = [await kube.post(f"{url}/{path}", json={"spec": {"audiences": x}}) for x in (["lowtide"], [])]
        for_lowtide, for_the_cluster = (each.json()["status"]["token"] for each in made)
        (tmp_path / "bearer").write_text(for_the_cluster)
        cluster = {"issuer": "https://kubernetes.default.svc", "audience": "lowtide", "ca_file": ca_file}
        cluster |= {"jwks_url": f"{url}/openid/v1/jwks", "token_file": tmp_path / "bearer"}
        async with Hub(trusting(None, data_dir=tmp_path, oidc_workload_issuers={"k8s": cluster})).started() as hub:
            hub.now = utc_now()
            await hub.add_team("ml", groups=["k8s:system:serviceaccount:default:default"])
            reply = await whoami(hub, for_lowtide)
            assert reply.json().get("team") == "ml", reply.text
            assert await status(hub, for_the_cluster) == 401
