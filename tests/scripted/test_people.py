"""Revoking a person, keeping a leaver out, overlap, and reports by person."""

import json
import time

import pytest
from azure_mock import offline
from deployment import CERTIFICATES, Deployment
from harness import conda_tool, sha1
from plans import gate, gateway, held, plan, pulled, root, sync

APPLY = ("apply", "--no-gateway", "--yes")


@pytest.fixture
def pki():
    return root()


def test_a_name_covers_what_a_fetched_branch_has_and_what_a_merge_brings(repo, pki):
    first, on_branch, unfetched = (pki.issue("alice") for _ in range(3))
    repo.cl("add", first.file(repo.at("../pem")))
    repo.commit()
    mine, late = repo.clone("mine"), repo.clone("late")
    repo.git("switch", "-q", "-c", "new-laptop")
    repo.cl("add", on_branch.file(repo.at("../pem")), pki.issue("zoe").file(repo.at("../pem")))
    repo.commit()
    late.cl("add", unfetched.file(repo.at("../pem")))
    late.commit()
    mine.git("fetch", "-q")
    mine.revoke("alice", "--reason", "keyCompromise", "--note", "stolen")
    assert mine.emitted() == {first.sha1, on_branch.sha1}
    mine.cl("revoke", "zoe", "--dry-run").says("zoe")
    mine.commit()

    mine.git("pull", "-q", "--no-edit", late.path, "main")
    assert mine.listed()[unfetched.sha1]["status"] == "active"
    assert unfetched.sha1 in mine.emitted()
    mine.cl("status").says("which an earlier revocation covers")
    mine.add("bob", 1).finds("covered").says(unfetched.sha1[:8])
    assert mine.listed()[unfetched.sha1]["note"] == "stolen"


def test_sync_import_and_add_tell_an_old_certificate_from_a_replacement(repo, pki, world):
    pems, ben = world.at("pem"), pki.issue("ben")
    sync(repo, pulled(held(pki.issue("alice")), held(ben)))
    repo.revoke("alice")
    in_state, imported, by_hand = (pki.issue("alice") for _ in range(3))
    sync(repo, pulled(held(in_state), held(ben), serial=2)).says("as was decided earlier")
    repo.cl("import", imported.file(pems), "--yes")
    assert {in_state.sha1, imported.sha1} <= set(repo.listed("--status", "revoked"))
    repo.refuses(1, "add", by_hand.file(pems)).finds("issued-before-revocation").says("--readmit")
    repo.cl("add", by_hand.file(pems), "--readmit", "--external")
    repo.add("alice", 5, "--external")
    assert not {by_hand.sha1, sha1(5)} & repo.emitted()


def test_what_is_certain_is_deployed_before_a_doubt_fails(repo):
    repo.add("alice", 1)
    repo.revoke("alice")
    time.sleep(1)  # An entry's time is in whole seconds.
    repo.write("../old.csv", f"name,thumbprint,status\nalice,{sha1(2)},active\n")
    repo.cl("import", "../old.csv", "--yes", status=1).finds("unknown-order")
    repo.cl("tfvars", status=1).finds("unknown-order").says(sha1(2), "--readmit")
    assert sha1(1) in (repo / "certledger.auto.tfvars.json").read_text()
    repo.cl("add", "--thumbprint", sha1(2), "--readmit")
    assert repo.emitted() == {sha1(1)}


def test_a_thumbprint_or_a_serial_is_one_certificate_but_a_compromise_is_its_key(repo, pki, world):
    first = pki.issue("alice")
    twin, other, last = pki.issue("kiosk", key=first.key), pki.issue("alice"), pki.issue("alice")
    repo.cl("add", *(each.file(world.at("pem")) for each in (first, twin, other, last)))
    serial = repo.listed()[other.sha1]["serial"]
    repo.revoke("0x" + serial.lower())
    repo.revoke(first.sha1)
    assert repo.emitted() == {other.sha1, first.sha1}
    repo.revoke(first.sha1, "--reason", "keyCompromise")
    assert repo.emitted() == {other.sha1, first.sha1, twin.sha1}


def test_the_repositorys_other_ledgers_are_named(empty):
    for name in ("prod", "staging"):
        empty.at(name).cl("init")
        empty.at(name).add("alice", len(name))
    empty.commit()
    empty.refuses(2, "revoke", "alice").says("prod/ledger.toml", "staging/ledger.toml")
    said = empty.at("prod").revoke("alice").finds("active-elsewhere").says("staging/ledger.toml")
    way_out = said.text.split("`certledger revoke ")[1].split("`")[0].split()
    assert "still active" not in empty.at("prod").revoke(*way_out).text


def test_the_gate_knows_of_overlap_and_of_the_gateways_in_the_settings(repo, pki):
    ana, ben = pki.issue("ana", days=20), pki.issue("ben")
    sync(repo, pulled(held(ana), held(ben)))
    renewal = held(ana).renews(cert_request_pem=ana.request())
    rekeyed = held(ana).renews(cert_request_pem=pki.issue("ana").request())
    vpn = gateway([pki])
    assert gate(repo, plan(renewal, held(ben), vpn)).codes() == {"unrevoked-removal"}
    repo.write(".certledger.toml", "overlap = 30\n")
    (renews,) = gate(repo, plan(renewal, held(ben), vpn)).json["access"]["renewing"]
    assert renews["works_until"] == repo.listed()[ana.sha1]["expires"]
    assert gate(repo, plan(rekeyed, held(ben), vpn)).codes() == {"unrevoked-removal"}
    assert not gate(repo, plan(rekeyed, held(ben), vpn), "--overlap", "30").codes()
    repo.write(".certledger.toml", "overlap = 91\n")
    repo.refuses(2, "status").says("from 0 to 90")

    gateways = (
        "/subscriptions/0/resourceGroups/g/providers/Microsoft.Network/virtualNetworkGateways"
    )
    gateways = gateways.replace("/0/", "/00000000-0000-0000-0000-000000000000/")
    vpn.before["id"] = f"{gateways}/vpn"
    for name, codes in (("other", {"unlisted-gateway"}), ("VPN", set())):
        repo.write(".certledger.toml", f'gateway-id = ["{gateways}/{name}"]\n')
        assert gate(repo, plan(held(ana), held(ben), vpn)).codes() == codes


def issuer_of(repo, configuration, **variables):
    conda_tool("terraform")
    team = Deployment(offline(repo))
    repo.write("main.tf", configuration)
    team.set(**variables)
    team.run("init")
    team.place.cl(*APPLY)
    return team


def test_a_year_of_scheduled_renewals(repo):
    early = CERTIFICATES.replace(
        "validity_period_hours = var.hours",
        "validity_period_hours = var.hours\nearly_renewal_hours = var.early",
    )
    users = dict.fromkeys(["ana", "ben", "cy", "dee", "eve", "fay"], 1)
    team = issuer_of(repo, early + 'variable "early" { default = 0 }', users=users)
    place, old = team.place, team.held()
    place.revoke("fay", "--note", "left")
    team.set(early=24)
    place.refuses(1, *APPLY).finds("mass-revocation").says("overlap = DAYS", "--allow-mass-revoke")
    place.write(".certledger.toml", "overlap = 2\n")
    place.refuses(1, *APPLY).finds("leaver-renewed").says("--readmit fay")
    done = place.cl(*APPLY, "--readmit", "fay")
    done.says("fay returns", "Returned: fay", "Renewed: ana (the old certificate works until")
    assert place.emitted() == {old["fay"]}
    place.cl("status").says("running out", f"ana ({old['ana'][:8]}) works until")

    (place / ".certledger.toml").unlink()
    new = team.held()
    team.set(early=0, users={name: 1 for name in users if name != "ben"} | {"gus": 1})
    done = place.cl(*APPLY, "--note", "HR-17").says("Left: ben\n", "Joined: gus\n", "gus joins")
    assert "Examined" not in done.text
    assert place.emitted() == {old["fay"], old["ben"], new["ben"]}
    assert place.listed()[new["ben"]]["note"] == "HR-17"
    place.cl("plan", "--no-gateway", "--check", "--verbose").says("Examined")
    events = place.cl("report", "--since", "2020-01-01", "--format", "json").json["events"]
    changes = {
        name: [each["change"] for each in events if each["name"] == name and "change" in each]
        for name in ("ana", "ben", "fay")
    }
    assert changes == {
        "ana": ["joined", "renewed"],
        "ben": ["joined", "renewed", "left"],
        "fay": ["joined", "left", "returned"],
    }


def test_a_list_under_count_is_refused_and_moves_to_for_each_without_a_revocation(repo):
    counted = CERTIFICATES.replace("map(number)", "list(string)").replace(
        "  rsa_bits  = 2048 + each.value\n", ""
    )
    keyed = counted.replace("= var.users", "= toset(var.users)")
    counted = counted.replace("common_name = each.key", "common_name = var.users[count.index]")
    counted = counted.replace("each.key", "count.index").replace("for_each", "count")
    counted = counted.replace("= var.users\n", "= length(var.users)\n")
    names = ["ana", "ben", "cy", "dee", "eve", "fay"]
    team = issuer_of(repo, counted, users=names)
    place, old = team.place, team.held()
    team.set(users=[name for name in names if name != "ben"])
    place.refuses(1, *APPLY).finds("mass-revocation").says(
        "5 of 6", "being removed at tls_locally_signed_cert.user[1]", "moved {"
    )
    place.refuses(1, *APPLY, "--allow-mass-revoke").finds("reused-key").says(
        "cy a certificate on the key of ben", "moved {"
    )

    moves = "".join(
        f"moved {{\nfrom = {kind}.user[{number}]\nto = {kind}.user[{json.dumps(name)}]\n}}\n"
        for kind in ("tls_private_key", "tls_cert_request", "tls_locally_signed_cert")
        for number, name in enumerate(names)
    )
    place.write("main.tf", keyed + moves)
    team.set(users=names)
    place.cl(*APPLY)
    assert place.emitted() == set()
    team.set(users=[name for name in names if name != "ben"])
    place.cl(*APPLY).says("Left: ben\n")
    assert place.emitted() == {old[1]}
    assert place.listed()[old[1]]["reason"] == "cessationOfOperation"
