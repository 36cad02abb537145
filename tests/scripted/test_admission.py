"""What holds on every way into the ledger: leavers, names, imports and clocks."""

import json

from harness import TFVARS, sha1
from plans import gateway, held, pulled, root

CA = root()
ANN, BOB, CY = (CA.issue(name) for name in ("ann", "bob", "cy"))


def sync(place, *resources, serial=1, status=0):
    return place.cl("sync", "-", "--yes", stdin=pulled(*resources, serial=serial), status=status)


def test_sync_goes_on_revoking_and_fails_until_a_returned_leaver_is_decided(repo):
    sync(repo, held(ANN), held(BOB), held(CY))
    repo.revoke(BOB.sha1, "--reason", "affiliationChanged")
    again = CA.issue("bob")
    for _ in range(2):
        sync(repo, held(ANN), held(again), serial=2, status=1).finds("leaver-returned")
    assert repo.listed("--status", "revoked").keys() == {BOB.sha1, CY.sha1}
    repo.commit()
    repo.revoke(again.sha1)
    sync(repo, held(ANN), held(again), serial=2)
    repo.git("checkout", "ledger.toml")
    repo.cl("add", "--thumbprint", again.sha1, "--readmit")
    assert "warning" not in sync(repo, held(ANN), held(again), serial=2).text

    # A ledger that takes over does not ask again.
    repo.commit()
    successor = repo.using(CERTLEDGER_FILE="next.toml")
    successor.cl("init", "--replaces", repo.ledger_id())
    successor.cl("import", "ledger.toml", "--yes")


def test_a_revoked_key_in_use_again(repo, ca):
    old = ca.issue("alice")
    repo.revoke(old)
    first, second = (ca.issue(name, key=old.key) for name in ("mallory", "eve"))
    repo.refuses(1, "add", first).finds("leaver-returned")
    repo.revoke(first)
    repo.cl("import", second, status=1).finds("leaver-returned")
    repo.cl("add", second, "--readmit")
    repo.cl("import", second)
    assert repo.emitted() == {old.sha1, first.sha1}
    repo.revoke(old, "--reason", "keyCompromise")
    later = ca.issue("alice", key=old.key)
    repo.cl("add", later).finds("covered")
    assert repo.emitted() == {old.sha1, first.sha1, second.sha1, later.sha1}


def test_sync_takes_in_what_the_gateway_refuses(repo):
    sync(repo, held(ANN), held(BOB))
    everyone = held(ANN), held(BOB), held(CY)
    sync(repo, *everyone, gateway([CA], [CY, sha1(7)]), serial=2)
    assert repo.emitted() == {CY.sha1, sha1(7)}
    # Whoever can edit the gateway is no signer, so an active certificate waits for one.
    refusing = gateway([CA], [BOB, CY, sha1(7)])
    sync(repo, *everyone, refusing, serial=3, status=1).finds("unrecorded-revocation")
    repo.revoke(BOB.sha1)
    sync(repo, *everyone, refusing, serial=3)


def test_a_name_matches_in_any_case_and_two_people_are_asked_about(repo):
    for number, name in enumerate(("Zoë", "bob\\09", "Alex", "alex", "Kim", "KIM", "Lee", "LEE")):
        repo.add(name, number)
    repo.revoke("ZOE\u0308", "Bob\t")
    assert repo.emitted() == {sha1(0), sha1(1)}
    for typed in ("alex", "ALEX"):
        repo.refuses(1, "revoke", typed, "--yes").finds("ambiguous-name").says("revoke Alex alex")
    repo.refuses(1, "add", "--name", "Alex", "--thumbprint", sha1(9), "--replace").finds(
        "ambiguous-name"
    )
    repo.revoke("Alex", "alex")
    for name, answer in (("kim", "2"), ("lee", "all")):
        status, screen = repo.on_terminal(
            ["certledger", "revoke", name], ("Which?", answer + "\n"), ("[y/N]", "y\n")
        )
        assert status == 0, screen
    assert repo.listed("--status", "active").keys() == {sha1(5)}
    repo.cl("tfvars")


def test_an_import_needs_consent_and_passes_the_guard_without_a_terminal(repo):
    def table(status):
        return "name,thumbprint,status\n" + "".join(f"u{n},{sha1(n)},{status}\n" for n in range(5))

    repo.cl("import", "-", stdin=table("active"))
    repo.refuses(1, "import", "-", "--yes", stdin=table("revoked")).finds("mass-revocation")
    repo.refuses(2, "import", "-", "--allow-mass-revoke", stdin=table("revoked")).says("--yes")
    repo.cl("import", "-", "--allow-mass-revoke", "--yes", stdin=table("revoked"))
    assert len(repo.emitted()) == 5


def test_the_lists_file_loses_no_entry(team):
    team.cl("tfvars")
    written = json.loads((team / TFVARS).read_text())
    written["revoked_certificates"].append({"name": "elsewhere", "thumbprint": sha1(7)})
    team.write(TFVARS, json.dumps(written))
    team.refuses(1, "tfvars").finds("list-shrinks")
    team.cl("import", TFVARS, "--yes")
    team.cl("tfvars")
    assert sha1(7) in (team / TFVARS).read_text()
