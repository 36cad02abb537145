"""An option that has no effect in a call is refused, or at least says so."""

import re

import pytest
from harness import DATA, sha1

WREN = DATA / "inputs/wren.pem"
PLAN = DATA / "terraform-cases/plans/add-user.json.gz"


def warned(result):
    return re.findall(r"warning: (--[\w-]+) has no effect", result.err)


@pytest.mark.parametrize(
    ("call", "idle"),
    [
        (["list"], ["--yes", "--dry-run", "--key=none", "--order=id"]),
        (["scaffold", "terraform"], ["--ledger=none", "--no-cache"]),
        (["verify", "--no-history"], ["--no-cache", f"--trust={'0' * 40}"]),
        (["tfvars", "-o", "-"], ["--dry-run"]),
        (["crl", "--dir", "serials", "--dry-run"], ["--format=der"]),
        (["inspect", WREN], ["--password-file=none"]),
        (["inspect", "--same", WREN, WREN], ["--ledger=none"]),
        (["check-plan", "--no-ledger", PLAN], ["--ledger=none", f"--ledger-id={'0' * 64}"]),
        (["repair"], ["--key=none"]),
        (["signer", "list"], ["--key=none"]),
    ],
    ids=lambda words: str(words[0]),
)
def test_one_that_every_command_accepts_warns(repo, call, idle):
    plain = repo.cl(*call)
    noisy = repo.cl(*call, *idle)
    assert warned(plain) == []
    assert sorted(warned(noisy)) == sorted(word.split("=")[0] for word in idle)
    assert noisy.out == plain.out


@pytest.mark.parametrize(
    ("call", "idle"),
    [
        (["tfvars", "-o", "-"], ["--match=a", "--attribute=a.b", "--allow-mass-revoke"]),
        (["crl", "--dir", "serials"], ["--days=3", "--ca-key=none", "--crl=x.pem", "--offline"]),
        (["add", "--name", "a", "--thumbprint", sha1(9)], ["--allow-ca", "--allow-mass-revoke"]),
        (["diff"], ["--match=a", "--gateway=a", "--timeout=1"]),
        (["revoke", "bob", "--yes"], ["--crl=x.pem", "--ca=none", "--ca-key=none", "--timeout=1"]),
        (
            ["import", "-y", DATA / "records/gateway-powershell.json"],
            ["--revoked", "--column=name=a"],
        ),
    ],
    ids=lambda words: str(words[0]),
)
def test_any_other_is_refused(repo, call, idle):
    repo.add("bob", 2)
    for option in idle:
        repo.refuses(2, *call, option).finds("no-effect").says(option.split("=")[0])
    if call[0] != "crl":
        repo.cl(*call)


def test_a_note_reaches_every_entry(repo):
    repo.add("bob", 2, "--note", "OPS-1", "--commit")
    repo.cl("signer", "add", "ci", f"{repo.key('ci')}.pub", "--note", "OPS-2")
    assert [entry.get("note") for entry in repo.log()] == [None, "OPS-1", "OPS-2"]
    assert repo.git("log", "-1", "--format=%s") == "Record bob"


def test_an_option_that_has_an_effect_does_not(repo, world):
    key = world / "home/.ssh/id_ed25519"
    password = world.write("password", "lab\n")
    export = ["pkcs12", "-export", "-nokeys", "-passout", "pass:lab"]
    world.run("openssl", *export, "-in", WREN, "-out", "wren.pfx")
    for call in (
        ["tfvars", "--dry-run", "--active", WREN, "--allow-mass-revoke"],
        ["signer", "list", "--mine", "--key", key],
        ["hook", "run", "pre-commit", "--ledger-id", repo.ledger_id()],
        ["add", world / "wren.pfx", "--password-file", password, "--dry-run"],
        ["import", WREN, "--revoked", "--yes", "--key", key],
    ):
        assert warned(repo.cl(*call)) == []


def test_a_default_is_meant_for_many_commands(repo):
    repo.write(".certledger.toml", 'match = "module.vpn.*"\n')
    assert repo.using(CERTLEDGER_KEY="none").cl("tfvars").err == ""
