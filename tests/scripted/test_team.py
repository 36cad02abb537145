"""Several clones share a ledger through a bare remote, with real git."""

import json
import re

import pytest
from azure_api import NETWORK
from deployment import OnAzure
from harness import TFVARS, conda_tool, sha1
from plans import root

ENVIRONMENTS = {
    name: (root(name), f"{NETWORK}/virtualNetworkGateways/{name}") for name in ("prod", "staging")
}
SETTINGS = """gateway-id = ["{prod}"]
[workspace.staging]
ledger = "staging.toml"
gateway-id = ["{staging}"]
"""
URGENT = ["revoke", "ann", "--now", "--push", "--all-ledgers", "--reason", "keyCompromise", "-y"]


def share(place):
    """Gives the repository a bare remote, and returns that."""
    place.git("clone", "-q", "--bare", ".", "../remote.git")
    place.git("remote", "add", "origin", place.path.parent / "remote.git")
    place.git("fetch", "-q")
    place.git("branch", "-q", "-u", "origin/main")
    return place.at("../remote.git")


def hook(remote, name, script):
    remote.write(f"hooks/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)


def protect(remote):
    hook(remote, "pre-receive", "! grep -q ' refs/heads/main$'")


@pytest.fixture
def two(repo, azure):
    """ann and bob are connected to both environments. Returns the clone and its remote."""
    repo.write(".certledger.toml", SETTINGS.format(**{n: e[1] for n, e in ENVIRONMENTS.items()}))
    repo.using(TF_WORKSPACE="staging").cl("init")
    for name, (ca, gateway) in ENVIRONMENTS.items():
        roots = [{"name": "root", "properties": {"publicCertData": ca.base64}}]
        configuration = {"vpnClientRootCertificates": roots, "vpnClientRevokedCertificates": []}
        azure.store(gateway, {"properties": {"vpnClientConfiguration": configuration}})
        files = [ca.issue(user).file(repo.at(f"../{name}")) for user in ("ann", "bob")]
        repo.using(TF_WORKSPACE=name).cl("add", *files)
        for user in ("ann", "bob"):
            azure.connect(user, gateway)
    repo.commit()
    place = azure.sign_in(repo)
    return place, share(place)


def is_out(azure, name):
    gateway = ENVIRONMENTS[name][1]
    return len(azure.revoked(gateway)) == 1 and azure.connected(gateway) == ["bob"]


def test_naming_a_ledger_selects_its_own_gateways(two, azure):
    place, _ = two
    words = ["revoke", "ann", "--ledger", "staging.toml", "--now", "-y", "--reason=keyCompromise"]
    place.using(TF_WORKSPACE="default").refuses(2, *words).finds("wrong-workspace")
    result = place.cl(*words).finds("active-elsewhere")
    assert is_out(azure, "staging") and azure.revoked(ENVIRONMENTS["prod"][1]) == []
    place.run("sh", "-c", result.err.split("run `")[1].split("`")[0] + " --yes")
    assert is_out(azure, "prod")
    assert [each["reason"] for each in place.listed("--status", "revoked").values()] == [
        "keyCompromise"
    ]

    place.cl("init", "--ledger", "third.toml")
    place.add("cy", 3, "--ledger", "third.toml")
    place.cl("revoke", "cy", "--ledger", "third.toml", "--now", "-y", status=3).finds("no-gateway")
    assert is_out(azure, "prod")


@pytest.mark.parametrize("remote_is", ["open", "protected", "hanging"])
def test_one_command_from_a_dirty_clone_that_is_behind(two, azure, remote_is):
    conda_tool("terraform")
    colleague, remote = two
    night = remote.clone("night")
    for number in range(5):
        colleague.add(f"joiner{number}", number + 1, "--external", "--push")
    night.write("main.tf", "resource {\n")
    night.commit("Unfinished")
    night.write("notes", "dirty")
    before = remote.git("rev-parse", "main")
    if remote_is == "protected":
        protect(remote)
    if remote_is == "hanging":
        night.git("config", "remote.origin.uploadpack", "cat >/dev/null; :")

    # The state cannot be read, so it may hold a certificate that nobody has recorded.
    result = night.cl(*URGENT, status=3).finds("state-unseen")
    assert is_out(azure, "prod") and is_out(azure, "staging")
    assert night.git("status", "--porcelain") == "?? notes"
    if remote_is == "hanging":
        result.finds("fetch-failed").says("not shared yet")
        night.git("config", "--unset", "remote.origin.uploadpack")
        night.cl(*URGENT, status=3)

    branch = "certledger/records" if remote_is == "protected" else "main"
    assert (remote_is == "protected") == ("pull request" in result.text)
    assert remote.git("diff", "--name-only", before, branch).split() == [
        "ledger.toml",
        "staging.toml",
    ]
    assert "Revoke ann" in remote.git("log", "--format=%s", f"{before}..{branch}")
    for name, (_, gateway) in ENVIRONMENTS.items():
        there = colleague.using(TF_WORKSPACE=name)
        there.cl("check")
        azure.connect("ann", gateway)
        assert there.errors("check") == {"still-connected"}

    night.git("pull", "-q", "--no-edit", "origin", branch)
    night.cl("verify")
    night.cl("verify", "--ledger", "staging.toml")


def test_a_terminal_offers_the_rest(two, azure):
    place, remote = two
    exchanges = ("[y/N]", "y\n"), ("and push? [y/N]", "y\n")
    status, screen = place.on_terminal(["certledger", "revoke", "ann"], *exchanges)
    assert status == 0 and is_out(azure, "prod") and is_out(azure, "staging"), screen
    assert all("revoke = " in remote.git("show", f"main:{n}.toml") for n in ("ledger", "staging"))


def test_check_tells_a_signer_who_is_missing_from_one_ledger(two):
    place, _ = two
    key = place.admit("dana")
    result = place.cl("check", "--key", key, status=1).finds("unknown-signer").says("staging.toml")
    place.run("sh", "-c", result.err.split("run `")[1].split("`")[0])
    assert place.cl("check", "--key", key).err == ""


@pytest.fixture
def served(repo, ca):
    """A team whose server reads a CRL that git tracks. Returns its remote, and the CA's options."""
    repo.write(".certledger.toml", 'crl = "crl.pem"\n')
    repo.cl("add", *(ca.issue(name) for name in ("ann", "bob", "cy")))
    options = ["--ca", ca.path, "--ca-key", ca.key]
    repo.cl("enforce", *options)
    repo.commit()
    return share(repo), options


def test_a_revocation_is_committed_by_name_and_an_idle_run_adds_nothing(repo, served):
    _, ca = served
    said = repo.cl("revoke", "bob", "--now", "--yes", "--push", *ca).text
    assert "bob" in repo.git("log", "-2", "--format=%s")
    before = repo.ledger
    said += "".join(repo.cl(command, *ca).text for command in ("enforce", "check"))
    assert repo.ledger == before
    assert not re.search(r"Azure|tfvars|\b300\b", said + repo.cl("status").text)


def test_verify_and_tfvars_stay_off_the_network(repo, served):
    remote, ca = served
    stale = remote.clone("stale")
    repo.revoke("bob", "--push")
    known = stale.git("rev-parse", "origin/main")
    stale.cl("verify")
    stale.cl("tfvars")
    assert stale.git("rev-parse", "origin/main") == known
    stale.errors("check", *ca)
    assert stale.git("rev-parse", "origin/main") != known


def test_a_clone_that_has_not_fetched_does_not_pass(repo, served):
    remote, ca = served
    stale = remote.clone("stale")
    repo.revoke("bob", "--push")
    stale.cl("check", "--offline", *ca).says("--offline")
    assert stale.errors("check", *ca) == {"missing-revocation"}
    stale.refuses(1, "crl", "--check", "crl.pem").finds("behind")
    stale.cl("enforce", "--push", *ca).says("now refuses:\n  bob")
    repo.git("pull", "-q")
    assert repo.cl("check", *ca).err == ""

    repo.git("remote", "set-url", "origin", "/nonexistent")
    assert repo.cl("check", "--format", "json", *ca, status=3).codes() == {"fetch-failed"}
    repo.cl("revoke", "cy", "--now", "-y", *ca, status=3).says("now refuses:\n  cy")
    repo.cl("verify")
    repo.cl("check", "--offline", *ca)


def test_only_a_trusted_signers_revocation_counts(repo, served):
    remote, ca = served
    other = remote.clone("other")
    other.revoke("bob")
    other.ledger = other.ledger.replace('note = "', 'note = "x').replace(
        "unspecified", "superseded"
    )
    other.commit()
    other.git("push", "-q")
    assert repo.cl("enforce", "--format", "json", *ca).json["gateways"][0]["added"] == []


@pytest.mark.parametrize("how", ["reset", "force push"])
def test_a_dropped_revocation_counts_until_it_is_withdrawn(repo, served, how):
    remote, ca = served
    start = repo.git("rev-parse", "HEAD")
    if how == "reset":
        repo.revoke("bob", "--commit")
        repo.git("reset", "-q", "--hard", start)
    else:
        remote.clone("other").revoke("bob", "--push")
        repo.git("fetch", "-q")
        remote.git("update-ref", "refs/heads/main", start)
    result = (
        repo.cl("check", *ca, status=1)
        .finds("missing-revocation", "dropped-revocation")
        .says(f"a {how} has dropped")
    )
    repo.refuses(1, "tfvars").finds("dropped-revocation")
    repo.run("sh", "-c", result.err.split("meant it, `")[1].split("`")[0])
    repo.cl("check", *ca)


def test_a_push_that_loses_a_race_tries_again(team):
    team.cl("tfvars")
    team.git("add", "-f", TFVARS)
    team.commit()
    remote = share(team)
    rival = remote.clone("rival")
    rival.add("cy", 3)
    rival.revoke("cy", "--commit")
    once = team.path.parent / "once"
    hook(
        team.at(".git"),
        "pre-push",
        f"mkdir '{once}' || exit 0; env -u GIT_DIR git -C '{rival.path}' push -q",
    )
    team.revoke("bob", "--push").says("Pushed to origin/main")
    listed = json.loads(remote.git("show", f"main:{TFVARS}"))["revoked_certificates"]
    assert {each["thumbprint"] for each in listed} == {sha1(1), sha1(2), sha1(3)}
    assert remote.git("log", "--format=%s", "-2").splitlines() == ["Revoke bob", "Revoke cy"]
    remote.clone("fresh").cl("verify")


def test_the_branch_of_records_gathers_everyones_and_merges(team):
    remote = share(team)
    protect(remote)
    other = remote.clone("other")
    team.revoke("bob", "--push").says("certledger/records")
    other.add("cy", 3, "--push")
    other.refuses(1, "tfvars").finds("behind").says("certledger/records")
    merger = remote.clone("merger")
    merger.git("merge", "-q", "origin/certledger/records")
    assert merger.emitted() == {sha1(1), sha1(2)} and sha1(3) in merger.listed()

    hook(remote, "pre-receive", "exit 1")
    other.cl("revoke", "cy", "-y", "--push", status=1).finds("push-failed")
    assert other.git("log", "-1", "--format=%s") == "Revoke cy"


@pytest.mark.parametrize("main_changes", ["notes", "staging.toml"])
def test_the_branch_of_records_keeps_every_ledgers_entries(two, main_changes):
    place, remote = two
    colleague = remote.clone("colleague")
    protect(remote)
    place.cl("revoke", "ann", "--ledger", "staging.toml", "--push", "-y")
    if main_changes == "notes":
        colleague.write("notes", "new")
    else:
        colleague.add("cy", 3, "--ledger", "staging.toml")
    colleague.commit()
    remote.git("fetch", "-q", colleague.path, "main:main")

    place.cl("revoke", "bob", "--push", "-y")
    colleague.git("pull", "-q", "--no-edit", "--no-rebase", "origin", "certledger/records")
    for ledger, name in ("ledger.toml", "bob"), ("staging.toml", "ann"):
        revoked = colleague.listed("--status", "revoked", "--ledger", ledger).values()
        assert [each["name"] for each in revoked] == [name]


def test_a_push_fails_while_the_remote_has_the_leaver_in_its_configuration(repo, azure):
    vpn = OnAzure(repo, azure, ["ann", "bob", "cy"])
    place = vpn.place
    place.write("notes.md", "One\n")
    place.git("add", "-f", ".terraform.lock.hcl")
    place.commit()
    remote = share(place)
    place.write("notes.md", "Two\n")
    place.write(".terraform.lock.hcl", (place / ".terraform.lock.hcl").read_text() + "\n")
    place.cl("apply", "--yes", "--push")
    place.git("checkout", ".")

    bob = vpn.held()["bob"]
    vpn.set(users={"ann": 1, "cy": 1})
    place.git("commit", "-qam", "Remove bob")
    result = place.cl("apply", "--yes", "--push", status=1).finds("unpushed-configuration")
    assert "\n  terraform.tfvars.json\nhint" in result.err
    assert azure.revoked() == [bob] and "revoke = " in remote.git("show", "main:ledger.toml")
    place.run("sh", "-c", result.err.split("run `")[1].split("`")[0])
    assert "bob" not in remote.git("show", "main:terraform.tfvars.json")
    assert place.git("rev-parse", "HEAD") == remote.git("rev-parse", "main")
    place.cl("check")
