"""Rewrites of history that must be caught, and that repair must mend."""

import pytest
from forger import admin_key, forge
from harness import entries, sha1, without_last


def caught_and_mended(place, code="lost-entry", *flags):
    assert code in place.errors("verify", *flags)
    assert code in place.errors("verify", "--no-cache", *flags)
    place.refuses(1, "tfvars", *flags)
    place.using(HOME="/nonexistent").cl("repair", *flags)
    place.commit("Repair")
    assert sha1(1) in place.emitted(*flags)


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize(
    "damage",
    [
        without_last,
        lambda text: text.replace('"left"', '"back"'),
        lambda text: text[:-40],
        lambda text: text[:-9] + ("B" if text[-9] == "A" else "A") + text[-8:],
        lambda text: "".join(entries(text)[:2] + entries(text)[3:]),
        lambda text: "",
        lambda text: text.encode("utf-16"),
    ],
    ids=["truncated", "edited", "cut", "signature", "gap", "emptied", "utf16"],
)
def test_damage(team, damage, committed):
    holder, original = team.git("rev-parse", "--short", "HEAD"), team.ledger
    team.ledger = damage(original)
    if committed:
        team.commit()
        team.write("other", "buries it")
        team.commit()
    team.refuses(1, "verify").finds("lost-entry").says("alice", holder, "certledger repair")
    team.refuses(1, "add", "--name", "x", "--thumbprint", sha1(9))
    team.refuses(1, "revoke", "bob", "--yes")
    caught_and_mended(team)
    assert entries(team.ledger)[1:] == entries(original)[1:]


def test_a_loss_under_later_entries(team):
    team.ledger = without_last(team.ledger)
    team.add("carol", 3, "--no-history")
    team.commit()
    caught_and_mended(team)
    assert sha1(3) in team.listed()


@pytest.mark.parametrize("strategy", [["-s", "ours"], ["-X", "ours"]])
def test_a_merge_that_takes_one_side(team, strategy):
    team.git("checkout", "-qb", "side", "HEAD~")
    team.write(".gitattributes", "")
    team.add("carol", 3)
    team.commit()
    team.git("merge", "--no-commit", *strategy, "main")
    assert team.errors("verify", "--staged") == team.errors() == {"lost-entry"}
    team.commit()
    caught_and_mended(team)


@pytest.mark.parametrize("old", ["ledger.toml", "certificates.ledger"])
@pytest.mark.parametrize("how", ["at once", "uncommitted", "later"])
def test_moved_and_truncated(empty, old, how):
    named = empty.using(CERTLEDGER_FILE=old)
    named.cl("init", "--order", "append")
    named.add("alice", 1)
    named.revoke("alice")
    text = (empty / old).read_text()
    empty.commit()
    (empty / old).unlink()
    if how == "later":
        empty.commit()
        empty.commit()
    moved = empty.at("elsewhere")
    moved.ledger = without_last(text)
    if how != "uncommitted":
        empty.commit()
    caught_and_mended(moved)


def test_an_entry_that_only_a_copy_held(repo):
    repo.add("alice", 1)
    repo.write("copy.toml", repo.ledger)
    repo.revoke("alice", "--ledger", "copy.toml")
    repo.commit()
    repo.git("rm", "-q", "copy.toml")
    repo.commit()
    caught_and_mended(repo)


def fresh_ledger(world, used):
    other = world.at("other").using(CERTLEDGER_KEY=world.key("intruder"))
    other.git("init", "-q")
    other.cl("init")
    if used:
        other.add("intruder", 9)
    other.commit()
    return other


@pytest.mark.parametrize("used", [False, True])
def test_replaced_by_a_fresh_ledger(team, world, used):
    team.ledger = fresh_ledger(world, used).ledger
    assert team.errors() == {"swapped-ledger"}
    team.commit()
    caught_and_mended(team, "swapped-ledger")


@pytest.mark.parametrize("used", [False, True])
def test_replaced_through_an_unrelated_first_parent(team, world, used):
    true_id = team.ledger_id()
    other = fresh_ledger(world, used)
    other.git("fetch", "-q", team.path, "main:true")
    other.git("merge", "--allow-unrelated-histories", "-s", "ours", "true")
    assert other.errors() == {"ambiguous-ledger" if used else "swapped-ledger"}
    assert "swapped-ledger" in other.errors("verify", "--base", "true")
    caught_and_mended(other, "swapped-ledger", "--ledger-id", true_id)


def test_replaced_by_a_link_to_a_fresh_ledger(team, world):
    team.write("fresh.toml", fresh_ledger(world, True).ledger)
    (team / "ledger.toml").unlink()
    (team / "ledger.toml").symlink_to("fresh.toml")
    team.commit()
    assert team.errors() == {"swapped-ledger"}


def test_a_committed_imitation_of_a_repository_hides_nothing(team):
    inner = team.at("vpn")
    team.git("mv", "ledger.toml", "vpn")
    inner.ledger = without_last(inner.ledger)
    inner.write("HEAD", "ref: refs/heads/main\n")
    inner.write("config", "[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\n")
    for name in ("objects", "refs"):
        inner.at(name).write("keep", "")
    team.commit()
    assert inner.errors() == {"lost-entry"}


def test_an_entry_that_only_stood_between_conflict_markers(repo):
    repo.add("alice", 1)
    start = repo.ledger
    repo.revoke("alice")
    revoke = entries(repo.ledger)[-1]
    repo.ledger = start
    repo.add("bob", 2)
    kept = repo.ledger
    repo.ledger = f"{start}<<<<<<< HEAD{entries(kept)[-1]}======={revoke}>>>>>>> side\n"
    repo.commit()
    repo.ledger = kept
    repo.commit()
    caught_and_mended(repo)


def test_replace_refs_and_grafts(team):
    team.ledger = without_last(team.ledger)
    tip = team.commit()
    grandparent = team.git("rev-parse", "HEAD~2")
    team.git("replace", "--graft", tip, grandparent)
    assert team.errors() == {"lost-entry"}
    team.write(".git/info/grafts", f"{tip} {grandparent}\n")
    team.refuses(3, "verify").says("grafts")


def test_a_force_push_shows_against_a_base(team):
    before = team.git("rev-parse", "HEAD")
    team.git("reset", "-q", "--hard", "HEAD~")
    team.cl("verify")
    team.refuses(1, "verify", "--base", "HEAD", "--base", before).finds("lost-entry").says(
        "revoke alice"
    )
    team.cl("repair", "--base", before)
    assert team.emitted() == {sha1(1)}


def test_a_deleted_ledger(team):
    team.git("rm", "-q", "ledger.toml")
    assert team.errors("verify", "--staged") == {"deleted-ledger"}
    team.commit()
    team.refuses(1, "init").finds("deleted-ledger").says("repair")
    caught_and_mended(team, "deleted-ledger")


def test_another_ledger_that_the_branch_deleted(team):
    team.at("staging").cl("init")
    base = team.commit()
    team.git("mv", "staging", "test")
    team.cl("verify", "--base", base)
    team.git("rm", "-qrf", "test")
    assert team.errors("verify", "--base", base) == {"deleted-ledger"}


def test_staged_judges_the_index(team):
    good = team.ledger
    team.ledger = without_last(good)
    team.cl("verify", "--staged")
    team.git("add", "ledger.toml")
    team.ledger = good
    team.cl("verify")
    assert team.errors("verify", "--staged") == {"lost-entry"}


def test_a_pinned_id(team):
    team.using(CERTLEDGER_ID=team.ledger_id()).cl("tfvars")
    for flags in ([], ["--no-history"]):
        assert team.using(CERTLEDGER_ID="0" * 64).errors("verify", *flags) == {"swapped-ledger"}
    team.refuses(2, "verify", "--ledger-id", "abc")


def test_forged_text_in_an_old_commit_is_owed_nothing(team):
    good, head = team.ledger, team.log()[-1]["id"]
    revoke_bob = f'revoke = {{ name = "bob", reason = "unspecified", sha1 = "{sha1(2)}" }}'
    forged, text = forge(team, team.key("stranger"), revoke_bob, [head])
    team.ledger = good + text + forge(team, admin_key(team), revoke_bob, [forged])[1] + "[=]\n\x00"
    team.commit()
    team.ledger = good
    assert team.emitted() == {sha1(1)}


def test_an_unknown_action_is_owed_only_from_an_admin(team):
    writer = team.admit("ci")
    good, head = team.ledger, team.log()[-1]["id"]
    for key, name, status in ((writer, "ci", 0), (admin_key(team), "admin@example.com", 1)):
        team.ledger = good + forge(team, key, 'suspend = { name = "bob" }', [head], name)[1]
        team.commit()
        assert team.errors() == {"newer-format"}
        team.ledger = good
        team.cl("verify", status=status)
    team.refuses(1, "repair").finds("newer-format")
