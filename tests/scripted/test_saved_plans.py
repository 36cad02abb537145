"""A plan that is older than the gateway's list fails, where it would take a revocation off."""

import pytest
from azure_api import client_configuration
from deployment import CERTIFICATES, Deployment


def list_late(azure, thumbprint, kind):
    entry = {"thumbprint": thumbprint}
    entry = {"properties": entry} if kind == "azure-vpn" else entry
    clients = client_configuration(azure.gateway())
    clients["vpnClientRevokedCertificates"].append({"name": "night"} | entry)


@pytest.mark.parametrize(("example", "tool"), [("azure-vpn", "terraform"), ("azure-vwan", "tofu")])
def test_a_saved_plan_fails_before_it_writes(repo, azure, example, tool):
    vpn = Deployment(azure.wire(repo, example, network=example != "azure-vpn", module=True), tool)
    repo.write("certificates.tf", CERTIFICATES)
    if example == "azure-vwan":
        vpn.set(resource_group={"name": "vpn", "location": "westeurope"})
    repo.add("expired", 1, "--expires", "2020-01-01")
    repo.revoke("expired")
    vpn.set(users=dict.fromkeys("abc", 1))
    vpn.tfvars()
    vpn.run("init")
    # The gateway's first creation has nothing to read.
    vpn.apply()
    vpn.sync()
    first = vpn.held()

    repo.cl("prune", "--yes")
    vpn.tfvars()
    vpn.set(users=dict.fromkeys("ab", 1))
    assert "Warning" not in vpn.run("plan", "-out=plan.bin").text
    list_late(azure, first["a"].lower(), example)
    writes = azure.writes
    vpn.apply("plan.bin", status=1).says("since this plan was made", first["a"], "apply again")
    assert azure.writes == writes

    # The pruned entry is on the gateway at both reads, and comes off.
    vpn.run("plan", "-out=plan.bin")
    vpn.apply("plan.bin")
    assert azure.revoked() == sorted([first["a"], first["c"]])
    vpn.run("plan", "-detailed-exitcode")
