"""The hooks, run by real git."""

import pytest
from harness import ROOT, without_last


def refused(place, *words):
    result = place.run("git", *words, status=None)
    assert result.status != 0, result.text
    return result


def test_commits_and_merges(team):
    team.git("config", "core.hooksPath", ".git/elsewhere")
    team.at("sub").cl("hook", "install")
    team.cl("hook", "install").says("already")
    team.git("checkout", "-qb", "side")
    team.revoke("bob")
    team.using(PATH="/usr/bin:/bin").git("commit", "-qam", "The hook finds certledger by itself")
    team.git("checkout", "-q", "main")
    good = team.ledger
    team.ledger = without_last(good)
    refused(team, "commit", "-am", "Truncate").finds("lost-entry")
    refused(team.at("sub"), "commit", "-m", "Truncate", "../ledger.toml").finds("lost-entry")
    team.git("rm", "-qf", "ledger.toml")
    refused(team, "commit", "-m", "Delete").finds("deleted-ledger")
    team.ledger = good
    team.add("carol", 3)
    team.commit()
    refused(team, "merge", "-s", "ours", "side").finds("lost-entry").says("revoke bob")
    team.git("merge", "--abort")
    team.git("merge", "side")


def test_in_a_linked_worktree(team, world):
    team.cl("hook", "install")
    team.git("worktree", "add", "-q", "-b", "side", world / "linked")
    linked = world.at("linked")
    linked.revoke("bob")
    linked.commit()
    linked.ledger = without_last(linked.ledger)
    refused(linked, "commit", "-am", "Truncate").finds("lost-entry")


def test_a_hook_is_never_overwritten(team):
    theirs = team.write(".git/hooks/pre-push", "#!/bin/sh\n")
    theirs.chmod(0o755)
    team.refuses(2, "hook", "install").says("certledger hook run pre-push")
    assert theirs.read_text() == "#!/bin/sh\n" and not (team / ".git/hooks/pre-commit").exists()
    theirs.write_text('#!/bin/sh\ncertledger hook run pre-push "$@" || exit\n')
    team.cl("hook", "install").says("pre-commit")


@pytest.mark.parametrize("where", ["client", "server"])
def test_pushes(team, where):
    server = team.clone("server.git", "--bare")
    clone = server.clone("clone")
    (clone if where == "client" else server).cl("hook", "install")
    published = server.git("rev-parse", "main")
    refused(clone, "push", "-f", "origin", "HEAD~:main").finds("lost-entry", "push-refused").says(
        "revoke alice", "force push", "--delete"
    )
    server.git("config", "receive.denyDeleteCurrent", "ignore")
    refused(clone, "push", "--delete", "origin", "main").finds("deleted-ledger")
    clone.ledger = without_last(clone.ledger)
    clone.commit("Truncate", "--no-verify")
    refused(clone, "push").finds("lost-entry")
    assert server.git("rev-parse", "main") == published
    clone.cl("repair")
    clone.commit()
    clone.git("push")

    clone.git("checkout", "-qb", "mine")
    clone.revoke("bob")
    mistake = clone.log()[-1]["id"]
    clone.commit()
    clone.git("push", "origin", "mine")
    clone.commit("Reworded", "--amend")
    clone.git("push", "-f", "origin", "mine")
    clone.git("reset", "-q", "--soft", "HEAD~")
    refused(clone, "push", "-f", "origin", "mine").finds("lost-entry").says("revoke bob")
    clone.git("push", "--delete", "origin", "mine")
    clone.cl("repair", "--drop", mistake)
    clone.commit()
    clone.git("push", "origin", "mine")


def test_a_force_push_over_commits_never_fetched(team):
    server = team.clone("server.git", "--bare")
    clone = server.clone("clone")
    clone.cl("hook", "install")
    team.revoke("bob")
    team.commit()
    team.git("push", server.path, "main")
    clone.commit()
    refused(clone, "push", "-f").says("git fetch")


def test_the_pre_commit_framework(team, world):
    source = world.at("source")
    source.git("init", "-q")
    source.write(".pre-commit-hooks.yaml", (ROOT / ".pre-commit-hooks.yaml").read_text())
    hooks = "[{id: certledger}, {id: certledger-push}]"
    team.write(
        ".pre-commit-config.yaml",
        f"repos: [{{repo: {source.path}, rev: {source.commit()}, hooks: {hooks}}}]\n",
    )
    team.run("pre-commit", "install", "-t", "pre-commit", "-t", "pre-push")
    team.commit()
    team.git("remote", "add", "origin", team.clone("server.git", "--bare").path)
    team.revoke("bob")
    team.commit()
    team.git("push", "origin", "main")
    team.ledger = without_last(team.ledger)
    refused(team, "commit", "-am", "Truncate").finds("lost-entry")
    team.git("reset", "-q", "--hard", "HEAD~")
    team.commit()
    refused(team, "push", "-f", "origin", "main").finds("lost-entry").says("revoke bob")


@pytest.mark.parametrize("where", ["client", "server"])
def test_the_pin_settles_which_ledger_came_first(team, world, where):
    other = world.at("other")
    other.git("init", "-q")
    other.cl("init")
    other.add("zoe", 9)
    other.commit()
    pinned = team.using(CERTLEDGER_ID=team.ledger_id())
    server = team.clone("server.git", "--bare")
    team.git("subtree", "add", "-q", "-P", "other", other.path, "main")
    (team if where == "client" else server).cl("hook", "install")
    pinned.revoke("bob")
    commit = ["commit", "-am", "Revoke"]
    if where == "client":
        refused(team, *commit).finds("ambiguous-ledger").says("CERTLEDGER_ID")
    pinned.git(*commit)
    push = ["push", server.path, "main:request"]
    refused(team, *push).finds("ambiguous-ledger")
    refused(team.using(CERTLEDGER_ID="0" * 64), *push).finds("swapped-ledger")
    pinned.git(*push)


def test_a_hook_refuses_another_ledger_than_the_pinned_one(team):
    team.at("staging").cl("init")
    team.cl("hook", "install")
    team.git("add", "-A")
    pinned = team.using(CERTLEDGER_ID=team.ledger_id())
    refused(team.using(CERTLEDGER_ID="0" * 64), "commit", "-m", "x").finds("swapped-ledger")
    refused(pinned.using(CERTLEDGER_FILE="staging"), "commit", "-m", "x").finds("swapped-ledger")
    pinned.using(CERTLEDGER_FILE="./ledger.toml").commit()
    pinned.commit()
