"""Findings that no longer story meets. Each is provoked, and then its way out is taken."""

import re

import sources
from forger import admin_key, forge
from harness import ROOT, TFVARS, conda_tool, entries, sha1
from pki import raw_state
from plans import gateway, pulled, root


def test_every_code_is_in_a_test():
    files = [*ROOT.glob("tests/scripted/test_*.py"), *ROOT.glob("tests/unit/*_test.cpp")]
    text = "".join(file.read_text() for file in files)
    named = set(re.findall(r'(?<=["\[])[a-z0-9-]+(?=["\]])', text))
    codes = {code for code, _ in sources.codes_listed()}
    assert codes and codes - named == set(), "provoke each in a test, and assert its code"


def test_an_older_certificate_is_still_valid(team):
    team.add("bob", 3).finds("still-valid")
    team.add("bob", 3, "--replace")
    assert team.emitted() == {sha1(1), sha1(2)}


def test_adding_a_revoked_certificate(team):
    team.add("alice", 1).finds("stays-revoked")
    team.refuses(1, "add", "--thumbprint", sha1(1), "--replace").finds("replacement-revoked")
    assert team.emitted() == {sha1(1)}


def test_a_name_that_is_active_in_another_ledger(team):
    staging = team.using(CERTLEDGER_FILE="staging.toml")
    staging.cl("init")
    staging.add("bob", 5)
    team.commit()
    team.revoke("bob").finds("active-elsewhere")
    assert "active-elsewhere" not in staging.revoke("bob").text


def test_revoking_a_ca_does_not_stop_its_certificates(repo, ca):
    repo.cl("add", ca.issue("alice"))
    repo.cl("add", "--allow-ca", ca.path)
    repo.revoke("Test Root").finds("revoked-ca").says("alice")


def test_declining(team):
    team.admit("ci")
    before = team.ledger
    status, screen = team.on_terminal(["certledger", "signer", "remove", "ci"], ("[y/N]", "n\n"))
    assert status == 1 and "[declined]" in screen and team.ledger == before


def test_a_commit_that_git_refuses(team):
    hook = team.at(".git/hooks").write("pre-commit", "#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    team.cl("revoke", "bob", "--yes", "--commit", status=1).finds("commit-failed")
    hook.unlink()
    team.revoke("bob", "--commit")
    assert team.git("status", "--porcelain") == ""


def test_an_entry_that_stands_twice_and_text_that_is_no_entry(team):
    whole = team.ledger
    for extra, code in ((entries(whole)[-1], "repeated-entry"), ("\n[other]\n", "stray-text")):
        team.ledger = whole + extra
        assert code in team.errors()
        team.cl("repair")
        team.cl("verify")


def test_a_ledger_that_nothing_can_restore(empty):
    empty.ledger = "# nothing\n"
    empty.commit()
    assert "no-init" in empty.errors()
    empty.refuses(1, "repair").finds("beyond-repair")


def test_a_stale_list_and_one_that_stands_in_two_files(team):
    team.cl("tfvars")
    team.revoke("bob")
    team.refuses(1, "tfvars", "--check").finds("stale-tfvars")
    team.cl("tfvars", "--format", "hcl").finds("two-files")
    (team / TFVARS).unlink()
    assert "two-files" not in team.cl("tfvars", "--format", "hcl").text


def test_inspect_beside_a_ledger_that_does_not_verify(team, ca):
    team.ledger += "damage"
    team.cl("inspect", ca.issue("alice")).finds("no-status")


def test_output_that_cannot_be_written(team):
    team.run("sh", "-c", "certledger list > /dev/full", status=3).finds("write-failed")


def test_a_check_that_cannot_be_made(team):
    shallow = team.clone("shallow", "--depth=1")
    assert shallow.cl("verify", "--format", "json", status=3).codes() == {"cannot-check"}
    shallow.git("fetch", "-q", "--unshallow")
    shallow.cl("verify")


def test_the_removal_of_a_key_that_was_never_added(team):
    kind, key, *_ = team.key("stranger").with_suffix(".pub").read_text().split()
    body = f'dismiss = {{ name = "stranger", key = "{kind} {key}" }}'
    team.ledger += forge(team, admin_key(team), body, [team.log()[-1]["id"]])[1]
    assert team.errors() == {"bad-dismissal"}
    team.cl("repair")
    team.cl("verify")


def test_a_certificate_from_terraform_is_not_external(repo, ca):
    ana = ca.issue("ana")
    repo.cl("sync", "-", "--yes", stdin=raw_state({"ana": ana}))
    before = repo.ledger
    repo.cl("add", ana, "--external").finds("not-external")
    assert repo.ledger == before


def test_one_of_all_the_ledgers_fails(team):
    staging = team.using(CERTLEDGER_FILE="staging.toml", CERTLEDGER_KEY=team.key("theirs"))
    staging.cl("init", "--name", "theirs")
    staging.add("bob", 5)
    team.commit()
    revoke = ["revoke", "bob", "--all-ledgers", "--yes"]
    team.cl(*revoke, status=1).finds("unknown-signer", "not-everywhere").says("in staging.toml")
    assert sha1(2) in team.emitted() and not staging.emitted()
    staging.cl("signer", "add", "admin@example.com", f"{admin_key(team)}.pub")
    team.cl(*revoke)
    assert staging.emitted() == {sha1(5)}


def test_a_gateway_with_no_valid_id_in_the_state(repo):
    conda_tool("terraform")
    ca = root()
    repo.revoke(ca.issue("ana").file(repo))
    provider = '"provider": "provider[\\"registry.terraform.io/hashicorp/azurerm\\"]", "mode"'
    repo.write("terraform.tfstate", pulled(gateway([ca])).replace('"mode"', provider))
    repo.cl("enforce", status=3).finds("no-gateway-id").says("azurerm_virtual_network_gateway.vpn")
