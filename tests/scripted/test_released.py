"""A deployment as release e03cb0c left it: its ledger, its settings, its wiring and its state.

The release revoked ana by name for a stolen laptop, removed ben, saw both reach the gateway, and
imported a revocation by serial. Each private key in the state was then replaced by a word, which
lets Terraform keep and destroy certificates, but issue none.
"""

import json
import shutil

import pytest
from azure_mock import NO_NETWORK, OVERRIDE, offline
from deployment import Deployment, thumbprint_of
from harness import DATA, ROOT
from pki import Authority, raw_state

RELEASE = DATA / "released" / "e03cb0c"
ISSUED = {
    each["name"]: each["thumbprint"] for each in json.loads((RELEASE / "list.json").read_text())
}


@pytest.fixture
def released(empty):
    shutil.copytree(RELEASE / "checkout", empty.path, dirs_exist_ok=True)
    shutil.copy(RELEASE / "ledger.toml", empty.path)
    empty.write(".gitignore", ".terraform*\n*.tfstate*\n")
    empty.commit()
    return empty


def test_the_settings_the_evidence_and_the_serial_are_read(released):
    status = released.cl("status", "--format", "json").json
    assert (status["limit"], status["tfvars"], status["not_deployed"]) == (250, "current", [])
    events = released.cl("report", "--since", "2026-01-01", "--format", "json").json["events"]
    deployed = {each["name"] for each in events if each.get("deployment") == "deployed"}
    assert deployed == {"ana", "ben"}
    released.cl("tfvars", "-o", "-").finds("serial-only").says("serial 1B")


def test_the_state_is_the_ledgers_and_the_cut_off_still_covers(released, world):
    assert released.emitted("--active", "terraform.tfstate") == {ISSUED["ana"], ISSUED["ben"]}

    # An older certificate of ana's turns up in the state.
    ca = Authority(world.at("ca"))
    ca.place.write("index.txt", "")
    settings = "database=index.txt\nrand_serial=yes\npolicy=p\n[p]\ncommonName=supplied\n"
    ca.place.write("ca.cnf", "[ca]\ndefault_ca=c\n[c]\n" + settings)
    older = ca.openssl(
        *("ca", "-batch", "-notext", "-config", "ca.cnf", "-md", "sha256", "-outdir", "."),
        *("-cert", ca.path, "-keyfile", ca.key, "-in", ca.issue("ana").csr),
        *("-startdate", "20260101000000Z", "-enddate", "20990101000000Z"),
    ).out
    state = json.loads((released / "terraform.tfstate").read_text())
    (spare,) = json.loads(raw_state({"ana": older}))["resources"]
    state["resources"].append(spare | {"name": "spare"})
    listed = released.emitted("--active", world.write("state.json", json.dumps(state)))
    assert listed == {ISSUED["ana"], ISSUED["ben"], thumbprint_of(older)}


def test_terraform_goes_on_from_the_state_and_takes_todays_module(released, azure):
    gateway = json.loads((RELEASE / "gateway.json").read_text())
    azure.store(gateway["id"], gateway)
    released.write("mock_override.tf", OVERRIDE + NO_NETWORK)
    vpn = Deployment(offline(released).using(**azure.environment()), "terraform")
    vpn.run("init")
    vpn.place.cl("plan", "--check")

    vpn.place.cl("adopt", "--write", "--yes")
    module = (ROOT / "terraform/revocations/main.tf").read_text()
    assert (released / "revocations/main.tf").read_text() == module
    assert "Warning" not in vpn.run("plan", "-detailed-exitcode").text
    vpn.run("fmt", "-check", "-diff", "revocations.tf")

    vpn.set(users={"cy": 1, "dee": 1})
    vpn.apply()
    assert vpn.held() == {name: ISSUED[name] for name in ("cy", "dee")}
    assert azure.revoked() == sorted(ISSUED[name] for name in ("ana", "ben", "eli"))
