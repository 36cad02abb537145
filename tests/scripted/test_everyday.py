"""init, add, revoke, list, log and tfvars."""

import json
import re

import pytest
from harness import DATA, TFVARS, sha1


def test_the_main_story(empty, ca):
    alice, bob = ca.issue("alice"), ca.issue("bob")
    empty.cl("init").says("admin@example.com", "certledger add")
    assert empty.git("check-attr", "merge", "ledger.toml").endswith("union")
    empty.cl("add", alice, bob).says(alice.sha1, bob.sha1)
    before = empty.ledger
    empty.revoke("alice", "--note", "left the team").says(alice.sha1)
    assert set(before.splitlines()) < set(empty.ledger.splitlines())
    empty.cl("tfvars")
    expected = [{"name": f"alice-{alice.sha1[:12]}", "thumbprint": alice.sha1}]
    assert json.loads((empty / TFVARS).read_text()) == {"revoked_certificates": expected}
    assert [(item["name"], item["status"]) for item in empty.listed().values()] == [
        ("alice", "revoked"),
        ("bob", "active"),
    ]
    assert [entry["action"] for entry in empty.log("alice")] == ["add", "revoke"]
    empty.cl("log").says("left the team")


def test_init_keeps_what_is_there(empty):
    empty.write(".gitattributes", "*.png binary")
    empty.cl("init", "--name", "vpn", "--signer", "ops")
    assert (empty / ".gitattributes").read_text() == "*.png binary\nledger.toml merge=union\n"
    assert (empty.log()[0]["name"], empty.log()[0]["by"]) == ("vpn", "ops")
    empty.refuses(2, "init").says("exists already")


def test_without_a_ledger_or_a_repository(empty, world):
    empty.refuses(2, "verify").says("certledger init")
    outside = world.at("outside")
    outside.cl("init").says("not in a git repository")
    outside.refuses(3, "tfvars").says("--no-history")


def test_adding_again(repo, ca):
    alice = ca.issue("alice")
    repo.cl("add", "--thumbprint", alice.sha1, "--name", "laptop")
    repo.cl("add", alice).says("Completed")
    assert repo.listed()[alice.sha1]["name"] == "laptop"
    assert repo.listed()[alice.sha1]["serial"] == alice.serial
    repo.revoke(alice)
    before = repo.ledger
    repo.cl("add", "-", stdin=alice.pem).finds("stays-revoked").says("already recorded")
    assert repo.ledger == before


def test_authorities_are_not_clients(repo, ca):
    alice = ca.issue("alice")
    repo.refuses(2, "add", ca.path).says("--allow-ca")
    repo.cl("add", "-", stdin=ca.path.read_text() + alice.pem).says("skipped the CA")
    assert list(repo.listed()) == [alice.sha1]
    repo.cl("add", ca.path, "--allow-ca")
    assert len(repo.listed()) == 2


def test_replacing(repo, ca):
    old, new = ca.issue("alice", days=10), ca.issue("alice", days=20)
    repo.cl("add", old)
    repo.cl("add", new).finds("still-valid").says(old.sha1)
    repo.refuses(1, "add", old, "--replace").finds("replacement-older")
    repo.cl("add", new, "--replace").says(old.sha1)
    assert repo.listed()[old.sha1]["reason"] == "superseded"
    repo.refuses(1, "add", old, "--replace").finds("replacement-revoked")
    assert repo.emitted() == {old.sha1}


def test_one_bad_file_stops_the_whole_add(repo, ca):
    good = ca.issue("alice")
    repo.write("cut.pem", good.pem[:200])
    repo.refuses(2, "add", good, "cut.pem").says("cut.pem", "cut short")
    repo.refuses(2, "add", good, "absent.pem").says("absent.pem")
    repo.refuses(2, "add", good.key).says("private key")
    repo.refuses(2, "add", ca.issue("")).says("--name")


@pytest.mark.parametrize("name", ["a\nb", "a\x1b[31m", "a\u202eb", " ", b"\xff", "x" * 5000])
def test_text_that_the_ledger_cannot_hold(repo, name):
    assert "\x1b" not in repo.refuses(2, "add", "--thumbprint", sha1(1), "--name", name).text


@pytest.mark.parametrize("name", ["[a,b]", 'say "hi" \\ there', "list", "東京", "${x}", "--", "{}"])
def test_odd_names_stay_as_typed(repo, name):
    repo.cl("add", "--thumbprint", sha1(1), f"--name={name}")
    repo.cl("revoke", "--yes", "--note", name, "--", name)
    assert (repo.listed()[sha1(1)]["name"], repo.listed()[sha1(1)]["note"]) == (name, name)
    (item,) = repo.cl("tfvars", "-o", "-").json["revoked_certificates"]
    assert re.fullmatch(r"[A-Za-z0-9][\w.-]{0,78}[A-Za-z0-9]", item["name"], re.A)


def test_finding_what_to_revoke(team):
    team.cl("add", "--name", "carol", "--thumbprint", "0002" + "F" * 36)
    team.refuses(2, "revoke", "bobb", "--yes").says("did you mean bob")
    team.refuses(2, "revoke", "bo", "--yes")
    team.refuses(2, "revoke", "0002", "--yes").says("ambiguous", "bob", "carol")
    team.refuses(2, "revoke", sha1(9), "--yes").says("add --thumbprint")
    team.refuses(2, "revoke", "bob", "nobody", "--yes")
    team.refuses(2, "revoke", "bob", "--reason", "removeFromCRL", "--yes")
    team.revoke("0002f")
    team.revoke("alice").says("already revoked")
    assert team.emitted() == {sha1(1), "0002" + "F" * 36}


def test_a_name_revokes_all_of_its_certificates(team, ca):
    team.add("bob", 3)
    stray = ca.issue("stray")
    team.revoke("bob", stray).says("not recorded yet")
    assert team.emitted() == {sha1(1), sha1(2), sha1(3), stray.sha1}


def test_revoking_asks(team):
    team.refuses(2, "revoke", "bob").says("--yes", sha1(2))
    before = team.ledger
    team.cl("revoke", "bob", "--dry-run").says(sha1(2))
    assert team.on_terminal(["certledger", "revoke", "bob"], ("[y/N]", "\n"))[0] == 1
    assert team.ledger == before
    assert team.on_terminal(["certledger", "revoke", "bob"], ("[y/N]", "y\n"))[0] == 0
    assert sha1(2) in team.emitted()


def test_tfvars_is_stable_and_checkable(team):
    team.refuses(1, "tfvars", "--check")
    team.at("modules/deep").cl("tfvars")
    first = (team / TFVARS).stat()
    team.cl("tfvars").says("up to date")
    assert (team / TFVARS).stat().st_ino == first.st_ino
    team.cl("tfvars", "--check")
    team.revoke("bob")
    team.refuses(1, "tfvars", "--check").finds("stale-tfvars")
    team.refuses(2, "tfvars", "-o", "ledger.toml")
    team.refuses(2, "tfvars", "-o", "modules")
    team.cl("tfvars", "-o", "/dev/stdout").says(sha1(2))
    team.refuses(2, "tfvars", "--variable", "not valid")
    assert team.cl("tfvars", "-o", "-", "--shape", "map", "--variable", "crl").json["crl"][
        "bob-000200020002"
    ] == {"name": "bob-000200020002", "thumbprint": sha1(2)}


def test_an_empty_list_is_still_a_list(repo):
    assert repo.cl("tfvars", "-o", "-").json == {"revoked_certificates": []}


def test_shared_options_stand_anywhere(team, world):
    ledger = team / "ledger.toml"
    expected = team.listed()
    assert (
        world.listed("--ledger", ledger) == world.using(CERTLEDGER_FILE=ledger).listed() == expected
    )
    assert world.cl("--format", "json", "--ledger", ledger, "list").json == list(expected.values())
    assert len(world.cl("signer", "--ledger", ledger, "list", "--format=json").json) == 1


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["revok"],
        ["signer"],
        ["list", "--nope"],
        ["list", "extra"],
        ["list", "--format", "xml"],
        ["add"],
        ["revoke"],
        ["tfvars", "--limit", "-1"],
        ["verify", "--base"],
        ["verify", "--base", "nope"],
    ],
)
def test_bad_usage(team, words):
    assert team.refuses(2, *words).out == ""


def test_colour_only_on_a_terminal(world):
    words = ["certledger", "verify", "--no-history", "--ledger", DATA / "vectors/gap.toml"]
    assert "\x1b[" in world.on_terminal(words)[1]
    assert "\x1b" not in world.using(NO_COLOR=1).on_terminal(words)[1]
    assert "\x1b" not in world.run(*words, status=1).text
