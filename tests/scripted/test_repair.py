"""repair, beyond restoring what history is owed."""

import tomllib

import pytest
from forger import admin_key, forge
from harness import entries, sha1


def diverge(team, attributes=""):
    team.write(".gitattributes", attributes)
    team.commit()
    team.git("checkout", "-qb", "side")
    team.revoke("bob")
    team.commit("Revoke bob")
    team.git("checkout", "-q", "main")
    team.add("carol", 3)
    team.commit()


def kept_copy(place, result):
    return (place / result.out.split("kept in ")[1].split()[0]).read_text()


@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize("verb", ["merge", "rebase", "cherry-pick"])
def test_conflict_markers(team, style, verb):
    diverge(team)
    team.git("-c", f"merge.conflictStyle={style}", verb, "side", status=1)
    conflicted = team.ledger
    assert "conflict-markers" in team.errors()
    assert team.errors("verify", "--staged") == {"unmerged"}
    team.cl("repair", "--dry-run")
    assert team.ledger == conflicted
    assert kept_copy(team, team.cl("repair").says("conflict marker")) == conflicted
    assert team.emitted() == {sha1(1), sha1(2)} and sha1(3) in team.listed()


def test_conflict_stages_give_what_the_file_has_lost(team):
    diverge(team)
    team.git("cherry-pick", "side", status=1)
    team.git("checkout", "--ours", "ledger.toml")
    team.cl("repair").says("Restored", "revoke bob")
    assert team.emitted() == {sha1(1), sha1(2)}


def test_repeats_and_tears_go_and_the_rest_stays(team):
    team.add("uncommitted", 3)
    parts = entries(team.ledger)
    parts[2] = "\n# why alice is here" + parts[2]
    good = "".join(parts)
    torn = "\n".join(parts[3].splitlines()[:3]) + "\n"
    team.ledger = "".join([*parts[:3], torn, *parts[4:], parts[4]])
    team.cl("repair").says("1 repeated entry", "1 damaged passage", "add bob")
    assert team.ledger == good
    team.cl("repair").says("needs no repair")


def test_a_cherry_pick_gets_its_parents_and_no_more(team):
    team.git("checkout", "-qb", "side")
    team.add("carol", 3)
    team.commit()
    team.revoke("carol")
    picked = entries(team.ledger)[-1]
    team.revoke("bob")
    team.commit()
    team.git("checkout", "-q", "main")
    team.ledger += picked
    assert team.errors() == {"missing-parent"}
    team.cl("repair")
    assert team.emitted() == {sha1(1), sha1(3)}


def test_an_entry_whose_parent_is_nowhere_is_not_discarded(team):
    team.add("carol", 3)
    team.revoke("bob")
    orphan = team.log()[-1]["id"]
    parts = entries(team.ledger)
    team.ledger = before = "".join(parts[:-2] + parts[-1:])
    team.refuses(1, "repair").finds("missing-parent").says("revoke bob", "--drop")
    assert kept_copy(team, team.cl("repair", "--drop", orphan)) == before
    team.cl("verify")


def test_dropping_signs_later_entries_again(team):
    team.revoke("bob")
    mistake = team.log()[-1]["id"]
    team.add("carol", 3)
    carol = team.log()[-1]["id"]
    team.revoke("carol")
    team.git("add", "ledger.toml")
    team.refuses(1, "repair", "--drop", carol).finds("depended-on")
    team.refuses(1, "repair", "--drop", mistake, "--key", team.key("other"))
    team.cl("repair", "--drop", mistake[:8])
    team.cl("repair")
    assert team.emitted() == {sha1(1), sha1(3)} and len(team.log()) == 6


def test_dropping_leaves_other_peoples_entries_alone(team):
    key = team.admit("ci")
    team.revoke("bob")
    mistake = team.log()[-1]["id"]
    team.add("carol", 3, "--key", key)
    team.refuses(1, "repair", "--drop", mistake).finds("not-yours").says("add carol")


def test_dropping_what_a_commit_holds(team):
    clone = team.clone("clone")
    clone.refuses(1, "repair", "--drop", clone.log()[-1]["id"]).finds("published")
    clone.revoke("bob")
    mistake = clone.log()[-1]["id"]
    clone.commit()
    clone.add("carol", 3)
    clone.commit()
    advice = (
        clone.refuses(1, "repair", "--drop", mistake)
        .finds("committed")
        .says("rebase")
        .err.split("hint: ")[1]
    )
    advice = advice.split("`")[1]
    clone.run(*advice.split())
    clone.cl("repair", "--drop", mistake)
    clone.commit()
    assert clone.emitted() == {sha1(1)} and sha1(3) in clone.listed()


@pytest.mark.parametrize("verb", ["rebase", "cherry-pick"])
@pytest.mark.parametrize("answer", ["--base", "--drop"])
def test_the_reflog_knows_of_a_dropped_revocation(team, verb, answer):
    diverge(team)
    team.git("checkout", "-q", "side")
    team.write("other", "keeps the commit from being empty")
    team.git("reset", "-q", "--soft", "HEAD~")
    team.commit("Revoke bob")
    if verb == "rebase":
        team.git("rebase", "-X", "ours", "main")
    else:
        team.git("checkout", "-q", "main")
        assert not team.cl("verify", "--format", "json").codes("warning")
        team.git("cherry-pick", "-X", "ours", "side")
    hint = team.refuses(1, "tfvars").finds("dropped-revocation").says("revoke bob").err
    team.run(*next(part for part in hint.split("`") if answer in part).split())
    assert not team.cl("verify", "--format", "json").codes("warning")
    assert (sha1(2) in team.emitted()) == (answer == "--base")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda parts: ["entry = {}\n", *parts],
        lambda parts: ["[entry]\n", *parts, "[entry]\n"],
        lambda parts: [*parts, "\ufeff\n"],
        lambda parts: [*parts[:3], "\ufeff", *parts[3:]],
    ],
)
def test_what_is_not_toml_fails_until_it_is_repaired(team, spoil):
    team.ledger = "".join(spoil(entries(team.ledger)))
    assert team.errors() == {"syntax"}
    team.cl("repair")
    assert len(tomllib.loads(team.ledger)["entry"]) == 4
    assert team.emitted() == {sha1(1)}


def revoking(name, number):
    return f'revoke = {{ name = "{name}", reason = "keyCompromise", sha1 = "{sha1(number)}" }}'


def strand(team, key, body, name="ci"):
    """Commits an entry that is not valid, and under it the admin's revocation of bob."""
    cause, text = forge(team, key, body, [team.log()[-1]["id"]], name)
    revocation, more = forge(team, admin_key(team), revoking("bob", 2), [cause])
    team.ledger += text + more
    team.commit()
    return cause, revocation


@pytest.mark.parametrize("kind", ["unknown", "not-permitted", "stranger"])
def test_a_revocation_outlives_its_invalid_ancestor(team, kind):
    writer = team.admit("ci")
    prune = f'prune = {{ name = "alice", expired = 2020-01-01T00:00:00Z, sha1 = "{sha1(1)}" }}'
    body = {"unknown": 'suspend = { name = "bob" }', "not-permitted": prune}
    signer = team.key("stranger") if kind == "stranger" else writer
    cause, _ = strand(team, signer, body.get(kind, revoking("alice", 1)))
    jammed = team.ledger
    hint = team.refuses(1, "repair").finds("stranded-entries").says("revoke bob").err.split("`")[1]
    team.refuses(1, "repair", "--drop", cause, "--key", writer).finds("not-permitted")
    team.run(*hint.split()).says("Signed again", "revoke bob")
    team.cl("repair").says("needs no repair")
    team.commit()
    assert cause not in team.ledger and team.emitted() == {sha1(1), sha1(2)}
    bob = team.listed()[sha1(2)]
    assert (bob["reason"], bob["revoked_at"]) == ("keyCompromise", "2026-03-01T09:00:00Z")

    # A merge may bring the two back. They then say nothing new, so no key is needed.
    team.ledger += "".join(entries(jammed)[-2:])
    team.cl("repair", "--key", writer)
    assert team.emitted() == {sha1(1), sha1(2)}


def test_an_invalid_entry_with_nothing_honest_under_it_just_goes(team):
    writer = team.admit("ci")
    good = team.ledger
    cause, text = forge(team, writer, 'suspend = { name = "bob" }', [team.log()[-1]["id"]], "ci")
    team.ledger += text + forge(team, team.key("stranger"), revoking("bob", 2), [cause])[1]
    team.commit()
    team.cl("repair", "--key", team.key("nobody"))
    assert team.ledger == good


def test_only_an_admin_gives_up_a_stranded_revocation(team):
    writer = team.admit("ci")
    cause, revocation = strand(team, writer, 'suspend = { name = "bob" }')
    team.refuses(1, "repair", "--drop", cause, "--drop", revocation, "--key", writer)
    team.cl("repair", "--drop", cause, "--drop", revocation).says("Removed", "revoke bob")
    assert team.emitted() == {sha1(1)}


def test_an_absent_parent_can_be_given_up_without_its_children(team):
    team.add("carol", 3)
    parent = team.log()[-1]["id"]
    team.revoke("carol", "bob")
    parts = entries(team.ledger)
    team.ledger = "".join(parts[:-3] + parts[-2:])
    team.refuses(1, "repair").finds("missing-parent").says(f"after {parent[:8]}")
    team.cl("repair", "--drop", parent[:8])
    assert team.emitted() == {sha1(1), sha1(2), sha1(3)}
