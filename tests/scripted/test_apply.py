"""plan and apply, with the real gateway resource on the mock."""

import json
import re

import pytest
from deployment import OnAzure
from harness import TFVARS, sha1
from pki import Authority

pytestmark = pytest.mark.slow_terraform


def revoke_in_portal(azure, name, thumbprint):
    configuration = azure.gateway()["properties"]["vpnClientConfiguration"]
    listed = configuration.get("vpnClientRevokedCertificates") or []
    configuration["vpnClientRevokedCertificates"] = [
        *listed,
        {"name": name, "properties": {"thumbprint": thumbprint}},
    ]


def statuses(place):
    return {thumbprint: item["status"] for thumbprint, item in place.listed().items()}


def test_one_apply_catches_up_with_all_that_happened_without_it(repo, azure):
    team = OnAzure(repo, azure, "abcd")
    place = team.place
    # With the module, there is neither a list nor a setting to say so.
    place.cl("apply", "--yes")
    assert statuses(place) == dict.fromkeys(team.held().values(), "active")

    team.set(users=dict.fromkeys("abcde", 1))
    team.apply()
    old = team.held()
    revoke_in_portal(azure, "stranger", sha1(7))
    revoke_in_portal(azure, "laptop", old["c"])
    # a leaves, b renews, e leaves without ever having been recorded, and f joins.
    team.set(users={"b": 2, "c": 1, "d": 1, "f": 1})
    azure.server.may_update = lambda: False
    failed = place.cl("apply", "--yes", "--format", "json", status=1)
    assert failed.codes() == {"terraform-failed", "missing-revocation"}
    assert not failed.json["applied"]
    assert failed.codes("warning") == {"unrecorded-revocation"}
    assert failed.err.count("will perform the following actions") == 1
    revoked = [old["a"], old["b"], old["e"], sha1(7)]
    expected = dict.fromkeys(team.held().values(), "active") | dict.fromkeys(revoked, "revoked")
    assert statuses(place) == expected and old["c"] in (place / TFVARS).read_text()

    azure.server.may_update = lambda: True
    status, screen = place.on_terminal(["certledger", "apply"], ("[y/N]", "y\n"))
    assert status == 0 and screen.count("[y/N]") == 1, screen
    assert azure.revoked() == sorted([*revoked, old["c"]])
    assert statuses(place) == expected | {old["c"]: "revoked"}
    place.cl("tfvars", "--check")


def test_a_saved_plan_and_a_list_of_the_teams_own(repo, azure):
    team = OnAzure(repo, azure, "abc", "tofu", module=False)
    place = team.place
    gateway = (place / "gateway.tf").read_text().replace("revoked_certificates", "blocked")
    place.write("gateway.tf", gateway.replace("list(object(", "map(object("))
    place.cl("tfvars", "--shape", "map", "--variable", "blocked", "-o", "vpn.auto.tfvars")
    place.cl("apply", "--yes")
    held = team.held()

    team.set(users={"b": 1, "c": 1})
    target = '-target=tls_locally_signed_cert.user["a"]'
    place.refuses(1, "apply", "--yes", "--", target).finds("unrevoked-removal").says("-target")
    before = place.files()
    keyless = place.using(HOME=place.at("../nobody").path)
    whole = [target, "-target=azurerm_virtual_network_gateway.vpn"]
    review = keyless.cl("plan", "--out", "plan.bin", "--format", "markdown", "--", *whole)
    assert review.out.startswith("## ") and held["a"][:8] in review.out
    assert place.files().keys() - before.keys() == {place / "plan.bin"}
    assert before.items() <= place.files().items()
    assert (place / "plan.bin").stat().st_mode & 0o077 == 0

    ledger = place.ledger
    place.revoke("b")
    place.refuses(1, "apply", "plan.bin", "--yes").finds("missing-revocation").says("plan again")
    place.ledger = ledger
    place.cl("apply", "plan.bin", "--yes")
    assert azure.revoked() == [held["a"]] and held["a"] in (place / "vpn.auto.tfvars").read_text()
    assert not (place / TFVARS).exists()


def test_an_admin_makes_room_on_a_gateway_with_a_state_of_its_own(repo, azure, ca):
    place = azure.wire(repo, "azure-vwan")

    def trust(root):
        group = {"name": "vpn", "location": "westeurope"}
        variables = {"resource_group": group, "root_certificate_pem": root.path.read_text()}
        place.write("terraform.tfvars.json", json.dumps(variables))

    def deployed():
        (resource,) = azure.server.resources.values()
        listed = resource["properties"].get("vpnClientRevokedCertificates") or []
        return [item["thumbprint"] for item in listed]

    trust(ca)
    place.run("terraform", "init")
    leaver = ca.issue("leaver")
    place.add("expired", 1, "--expires", "2020-01-01")
    place.add("stayer", 2)
    place.cl("add", leaver)
    place.revoke("expired", "leaver")

    place.refuses(1, "apply", "--yes", "--limit", "1").finds("over-limit")
    status, screen = place.on_terminal(["certledger", "apply", "--limit", "1"], ("[y/N]", "y\n"))
    assert status == 0 and "prune expired" in screen, screen
    assert statuses(place) == {sha1(1): "pruned", leaver.sha1: "revoked", sha1(2): "active"}
    assert deployed() == [leaver.sha1]

    trust(Authority(place.at("../next"), "Next Root"))
    status, screen = place.on_terminal(
        ["certledger", "apply"], ("[y/N]", "y\n"), ("You can now retire", "y\n")
    )
    assert status == 0 and deployed() == [leaver.sha1] and place.emitted() == set(), screen
    assert place.errors("plan", "--check") == {"not-applied"}


def test_terraform_starts_no_more_often_than_the_gate_needs(repo, azure):
    team = OnAzure(repo, azure, "abc")
    team.place.cl("apply", "--yes")
    log = repo / "../starts"
    counting = repo.write("../counting", f'#!/bin/sh\necho "$1" >>{log}\nexec terraform "$@"\n')
    counting.chmod(0o755)

    def starts(*options, **users):
        team.set(users=users)
        log.write_text("")
        team.place.cl("apply", "--yes", "--terraform", counting, "--", *options)
        return log.read_text().split()

    first, least = team.held(), ["plan", "show", "apply", "state"]
    assert starts(a=1, b=1) == least
    assert starts(a=1, b=1, d=1) == least
    assert starts(a=2, b=1, d=1) == ["plan", *least]
    assert starts('-replace=tls_locally_signed_cert.user["b"]', a=2, b=1, d=1) == least
    assert azure.revoked() == sorted(first.values())


def test_an_old_checkout_is_stopped_before_it_signs(repo, azure):
    team = OnAzure(repo, azure, "abc")
    place = team.place
    place.cl("apply", "--yes", "--commit")
    first, old = team.held(), place.git("rev-parse", "HEAD")
    place.revoke("a")
    place.cl("apply", "--yes", "--commit")

    # The colleague's commit never arrives.
    place.git("reset", "-q", "--hard", old)
    place.git("reflog", "expire", "--expire=now", "--all")
    team.set(users={"a": 1, "b": 1})
    place.refuses(1, "apply", "--yes").finds("old-checkout").says(f"{first['a']} of a", "git pull")
    assert team.held() == first
    place.revoke(first["a"])
    place.cl("apply", "--yes")
    assert azure.revoked() == sorted([first["a"], first["c"]])

    # A certificate that the module is not given would be listed, though it stays.
    call = (place / "revocations.tf").read_text()
    place.write("revocations.tf", call.replace("= local.certledger_certificates", "= {}"))
    place.refuses(1, "apply", "--yes", "--allow-mass-revoke").finds("listed-by-mistake").says("b (")
    place.write("revocations.tf", call)
    place.cl("plan", "--check")


def test_a_gateway_that_takes_no_list_is_named_before_anyone_leaves(repo, azure):
    place = OnAzure(repo, azure, "a", module=False).place
    text = re.sub(r'(?s)variable "revoked.*?\n}\n', "", (place / "gateway.tf").read_text())
    place.write("gateway.tf", text.replace("var.revoked_certificates", "[]"))
    place.cl("plan").finds("not-wired").says("certledger scaffold terraform")
