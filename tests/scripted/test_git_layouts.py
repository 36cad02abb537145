"""Everyday git that must pass, and repositories that libgit2 finds hard."""

import pytest
from harness import sha1, without_last
from repositories import still_guards


@pytest.mark.parametrize(
    "how", [["merge", "side"], ["merge", "--squash", "side"], ["rebase", "side"]]
)
def test_concurrent_branches(team, how):
    team.git("checkout", "-qb", "side")
    team.revoke("bob")
    team.commit()
    team.git("checkout", "-q", "main")
    team.add("carol", 3)
    team.revoke("bob")
    team.commit()
    team.git(*how)
    team.commit()
    team.revoke("carol")
    assert team.emitted() == {sha1(1), sha1(2), sha1(3)}
    assert '", "' in team.ledger.splitlines()[-2]


def test_an_honest_move_and_a_second_ledger(team):
    production, staging = team.at("env/production"), team.at("env/staging")
    team.git("mv", "ledger.toml", production.path)
    production.cl("verify")
    staging.cl("init")
    staging.add("carol", 3)
    staging.revoke("carol")
    team.commit()
    still_guards(production)
    assert staging.at("modules").emitted() == {sha1(3)}


def test_worktrees_and_a_detached_head(team, world):
    team.git("config", "core.repositoryformatversion", "1")
    team.git("config", "extensions.worktreeConfig", "true")
    team.git("config", "extensions.partialClone", "origin")
    team.git("worktree", "add", "-q", "--detach", world / "linked")
    still_guards(world.at("linked"))
    world.at("linked").cl("verify", "--staged")


def test_relative_worktrees(team, world):
    """Set up by hand, as git 2.48 and later leave it."""
    team.git("worktree", "add", "-q", "--detach", world / "linked")
    world.write("linked/.git", "gitdir: ../infra/.git/worktrees/linked\n")
    team.write(".git/worktrees/linked/gitdir", "../../../../linked/.git\n")
    team.git("config", "core.repositoryformatversion", "1")
    team.git("config", "extensions.relativeWorktrees", "true")
    still_guards(world.at("linked"))


def test_a_submodule(team, world):
    outer = world.at("outer")
    outer.git("init", "-q")
    outer.git("submodule", "add", "-q", team.path, "vpn")
    still_guards(outer.at("vpn"))
    assert outer.emitted("--ledger", "vpn/ledger.toml") == {sha1(1)}


def test_git_dir_and_work_tree_from_the_environment(team, world):
    (team / ".git").rename(world / "apart.git")
    place = team.using(GIT_DIR="../apart.git", GIT_WORK_TREE=".")
    still_guards(place)
    place.at("sub").using(GIT_DIR="../../apart.git", GIT_WORK_TREE="..").cl("verify", "--staged")


def test_autocrlf(team):
    clone = team.clone("windows", "-c", "core.autocrlf=true")
    still_guards(clone)
    clone.revoke("bob")
    assert clone.ledger.count("\n") == clone.ledger.count("\r\n")
    clone.commit()
    still_guards(clone)


@pytest.mark.parametrize("resolution", ["repair", "theirs"])
def test_a_newcomers_second_init(empty, resolution):
    start = empty.commit()
    empty.cl("init", "--order", "append")
    empty.add("alice", 1)
    empty.revoke("alice")
    empty.commit()
    empty.git("checkout", "-qb", "newcomer", start)
    empty.cl("init", "--order", "append", "--key", empty.key("newcomer"))
    empty.commit()
    empty.git("merge", "main")
    assert "two-inits" in empty.errors()
    if resolution == "repair":
        empty.cl("repair")
    else:
        empty.git("checkout", "main", "--", "ledger.toml")
    empty.commit()
    still_guards(empty)


@pytest.mark.parametrize("name", ["HEAD~", "HEAD~^{tree}", "HEAD~:ledger.toml"])
def test_a_missing_object_even_after_a_run_that_saw_it(team, name):
    team.cl("verify")
    oid = team.git("rev-parse", name)
    (team / ".git/objects" / oid[:2] / oid[2:]).unlink()
    team.refuses(3, "verify").says("missing")


@pytest.mark.parametrize(
    "words",
    [
        ["update-index", "--split-index"],
        ["update-index", "--index-version", "4"],
        ["sparse-checkout", "set", "--sparse-index", "none"],
    ],
)
def test_indexes_that_libgit2_cannot_read(team, words):
    team.at("big").write("file", "text")
    team.commit()
    team.git(*words)
    team.cl("verify", "--staged")
    team.ledger = without_last(team.ledger)
    team.git("add", "ledger.toml")
    assert team.errors("verify", "--staged") == {"lost-entry"}


def test_an_index_without_its_checksum(team):
    """What index.skipHash writes, from git 2.40."""
    team.write(".git/index", (team / ".git/index").read_bytes()[:-20] + bytes(20))
    team.cl("verify", "--staged")


@pytest.mark.parametrize("has_head", [True, False])
def test_a_stale_checkout_must_not_unrevoke(team, has_head):
    clone = team.clone("stale")
    if not has_head:
        clone.git("remote", "set-head", "origin", "-d")
    team.add("carol", 3)
    team.commit()
    clone.git("fetch", "-q")
    clone.cl("tfvars")
    team.revoke("bob")
    team.commit()
    clone.git("fetch", "-q")
    result = (
        clone.refuses(1, "tfvars")
        .finds("behind")
        .says("behind origin/main", "revoke bob", "--allow-behind")
    )
    assert "rewritten" not in result.text
    clone.refuses(1, "external", stdin="{}")
    assert clone.cl("verify", "--format", "json").codes("warning") == {"behind"}
    assert clone.emitted("--allow-behind") == {sha1(1)}
    clone.git("pull", "-q")
    assert clone.emitted() == {sha1(1), sha1(2)}


def test_a_second_init_on_a_stale_checkout_must_not_unrevoke(empty):
    start = empty.commit()
    empty.cl("init")
    empty.add("alice", 1)
    empty.revoke("alice")
    empty.commit()
    clone = empty.clone("stale")
    clone.git("reset", "-q", "--hard", start)
    clone.cl("init").finds("behind")
    clone.refuses(1, "tfvars").finds("behind").says("revoke alice")
