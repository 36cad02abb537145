"""adopt, on deployments that real Terraform ran without a ledger."""

import gzip

from azure_mock import offline
from deployment import CERTIFICATES, Deployment
from harness import conda_tool


def by_status(place, status):
    return set(place.listed("--status", status))


def test_former_users_are_found_in_older_states(empty):
    conda_tool("terraform")
    team = Deployment(offline(empty))
    place, versions = team.place, empty.at("../versions")
    place.write("main.tf", CERTIFICATES)
    team.run("init")
    place.refuses(2, "adopt", "--yes").says("no state here")
    issued = set()
    for name, users in (("z", "abcd"), ("m", "cde"), ("now", {"d": 2, "e": 1})):
        team.set(users=users if isinstance(users, dict) else dict.fromkeys(users, 1))
        team.apply()
        issued |= set(team.held().values())
        versions.write(name, gzip.compress((place / "terraform.tfstate").read_bytes()))
    held = set(team.held().values())
    versions.write("notes.txt", "Downloaded from the storage account.\n")
    place.run("terraform", "workspace", "new", "staging")
    team.apply()
    place.run("terraform", "workspace", "select", "default")

    staging = "terraform.tfstate.d"
    place.refuses(1, "adopt", versions.path, staging, "--yes").finds("foreign-state").says(
        "staging"
    )
    place.cl("adopt", staging, "--allow-foreign-state", "--dry-run").says("2 replaced")
    cut = versions.write("cut.tfstate", (place / "terraform.tfstate").read_bytes()[:2000])
    place.refuses(2, "adopt", versions.path, "--yes").says("cut.tfstate", "cut short")
    cut.unlink()
    place.refuses(2, "adopt", versions.path).says("3 former users can still connect", "--yes")
    status, _ = place.on_terminal(["certledger", "adopt", versions.path], ("[y/N]", "n\n"))
    assert status == 1 and not (place / "ledger.toml").exists()

    place.cl("adopt", "--yes").says("No older state was given", "--no-gateway")
    assert by_status(place, "active") == held and by_status(place, "revoked") == set()
    place.cl("adopt", versions.path, "--yes").says("1 replaced certificate can", "notes.txt")
    assert by_status(place, "active") == held and by_status(place, "revoked") == issued - held
    ledger = place.ledger
    place.cl("adopt", versions.path).says("nothing changed")
    assert place.ledger == ledger


def test_init_points_to_adopt(empty):
    empty.cl("init").says("certledger adopt")
