"""A ledger that `init --replaces` has superseded, and the pin that says which ledger is meant."""

import json

import pytest
from harness import sha1

NEW = "ledger-2.toml"


def start(team, path=NEW):
    new = team.using(CERTLEDGER_FILE=path, CERTLEDGER_KEY=team.key(path.replace("/", "-")))
    new.cl("init", "--replaces", team.ledger_id()).says("certledger import")
    return new


def take_over(team, path=NEW):
    new = start(team, path)
    new.cl("import", "--yes", "ledger.toml")
    return new


@pytest.mark.parametrize("path", [NEW, "next/ledger.toml"])
def test_a_replaced_ledger_is_refused_and_its_successor_named(team, ca, path):
    team.at("next")
    new = take_over(team, path)
    hint = team.refuses(1, "revoke", "bob", "--yes").finds("replaced-ledger").says(path).err
    new.commit()
    clone = team.clone("clone")
    for words in (
        ["revoke", "bob", "--dry-run"],
        ["add", ca.issue("carol")],
        ["tfvars"],
        ["tfvars", "-o", "-", "--allow-behind"],
        ["crl", "--dir", "serials"],
    ):
        clone.refuses(1, *words).finds("replaced-ledger").says(path)
    clone.refuses(1, "external", stdin="{}").finds("replaced-ledger")
    for words in (["verify"], ["status"], ["list"], ["log"], ["signer", "list"]):
        clone.cl(*words).finds("replaced-ledger").says("warning")

    assert f"--ledger {path}" in hint
    assert "warning" not in new.revoke("bob").text
    assert new.emitted() == {sha1(1), sha1(2)}


def test_a_successor_counts_only_with_every_revocation(team):
    new = start(team)
    new.add("carol", 3)
    new.revoke("carol")
    team.commit()
    hint = team.cl("tfvars").finds("incomplete-successor").says("alice").err.split("`")[1]
    team.revoke("bob")
    assert team.emitted() == {sha1(1), sha1(2)}
    new.refuses(1, "tfvars").finds("incomplete-successor", "list-shrinks").says("lets them in")
    new.run(*hint.split(), "--yes")
    assert new.cl("tfvars").err == ""
    team.refuses(1, "tfvars").finds("replaced-ledger")


def test_with_the_old_id_pinned_only_a_shorter_list_fails(team):
    pinned = team.using(CERTLEDGER_ID=team.ledger_id())
    new = take_over(team)
    team.commit()
    pinned.add("carol", 3).finds("replaced-ledger")
    assert pinned.emitted() == {sha1(1)}
    new.revoke("bob")
    team.commit()
    pinned.refuses(1, "tfvars").finds("successor-revokes-more").says("bob", NEW)
    assert pinned.emitted("--allow-behind") == {sha1(1)}

    # A revocation that strays into the old ledger does not bring its list back.
    pinned.revoke("carol")
    team.commit()
    for place in (pinned, team):
        place.refuses(1, "tfvars").finds("successor-revokes-more").says("bob")
    new.cl("tfvars").finds("incomplete-successor").says("carol")

    team.git("rm", "-q", NEW)
    team.commit()
    assert team.emitted() == {sha1(1), sha1(3)}


def test_the_last_of_several_successors_is_named(team):
    second = take_over(team)
    third = team.using(CERTLEDGER_FILE="ledger-3.toml")
    third.cl("init", "--replaces", second.ledger_id())
    third.cl("import", "--yes", NEW)
    team.refuses(1, "tfvars").finds("replaced-ledger").says("replaced by ledger-3.toml")


def test_a_successor_that_the_checkout_lacks(team):
    stale = team.clone("stale")
    team.at("next")
    take_over(team, "next/ledger.toml").revoke("bob")
    team.commit()
    stale.git("fetch", "-q")
    stale.refuses(1, "tfvars").finds("successor-revokes-more").says("origin/main", "bob")
    stale.git("sparse-checkout", "set", "elsewhere")
    stale.git("pull", "-q")
    assert not (stale / "next").exists()
    stale.refuses(1, "tfvars").finds("replaced-ledger")


@pytest.mark.parametrize("flags", [[], ["--ledger", "ledger.toml"]])
def test_diff_shows_a_successor_first(team, flags):
    def first_section():
        return team.cl("diff", *flags).out.split("\n\n")[1]

    new = start(team)
    assert "REPLACED" in first_section() and "lacks 1 revocation" in first_section()
    team.commit()
    new.cl("import", "--yes", "ledger.toml")
    assert f"{NEW} takes over from ledger.toml" in first_section()
    [shown] = team.cl("diff", "--format", "json", *flags).json["replacements"]
    assert (shown["path"], shown["replaces"], shown["counts"]) == (NEW, "ledger.toml", True)
    team.commit()
    team.cl("diff", *flags).says("changes no ledger")


def test_an_empty_successor_does_not_excuse_late_entries(team):
    writer = team.admit("ci")
    team.commit()
    team.git("checkout", "-qb", "side")
    team.add("mallory", 3, "--key", writer)
    team.commit()
    team.git("checkout", "-q", "main")
    new = start(team)
    team.cl("signer", "remove", "ci", "--yes")
    good = team.commit()
    team.git("merge", "-q", "side")
    team.cl("hook", "run", "pre-commit", status=1).finds("late-entry")
    new.cl("import", "--yes", "ledger.toml", "--rev", good)
    team.git("add", "-A")
    team.cl("hook", "run", "pre-commit")


def test_a_query_cannot_override_the_pin(team):
    other = team.at("other")
    other.cl("init")
    query = json.dumps({"ledger": "other/ledger.toml", "ledger_id": other.ledger_id()})
    team.cl("external", stdin=query)
    pinned = team.using(CERTLEDGER_ID=team.ledger_id())
    pinned.refuses(1, "external", stdin=query).finds("swapped-ledger")


def test_diff_takes_the_pin_for_a_ledger_that_the_base_lacks(team, world):
    other = world.at("other")
    other.git("init", "-q")
    other.cl("init")
    other.add("zoe", 9)
    other.commit()
    pinned = team.using(CERTLEDGER_ID=team.ledger_id())
    team.git("subtree", "add", "-q", "-P", "other", other.path, "main")
    base = team.git("commit-tree", "-m", "Nothing", team.git("mktree"))
    assert team.errors("diff", base) == {"ambiguous-ledger"}
    pinned.cl("diff", base)
