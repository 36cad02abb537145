"""Repositories that are refused, with their hints followed, and kinds that only new gits make."""

import os

import pytest
from harness import sha1, without_last
from repositories import follow, lasts, on_path, quoted, still_guards


def test_a_shallow_clone(team, world):
    clone = team.clone("shallow", "--depth", "1")
    clone.git("worktree", "add", "-q", "--detach", world / "linked")
    for place in (clone, world.at("linked")):
        for command in ("verify", "tfvars", "diff"):
            place.refuses(3, command).says("git fetch --unshallow", "fetch-depth: 0")
    assert clone.cl("verify", "--format", "json", status=3).json["ok"] is False
    follow(clone, clone.refuses(3, "verify", "--base", "HEAD~").says("shallow"))
    lasts(clone, team)


@pytest.mark.parametrize("as_remote", [True, False])
def test_a_shallow_fetch_of_another_project(team, world, as_remote):
    other = world.at("other")
    other.git("init", "-q", "-b", "release")
    other.commit("One")
    other.commit("Two")
    clone, address = team.clone("clone"), f"file://{other.path}"
    if as_remote:
        clone.git("remote", "add", "vendor", address)
    clone.git("fetch", "-q", "--depth", "1", "vendor" if as_remote else address, "release")
    still_guards(clone)
    clone.cl("diff")

    clone.git("merge", "--allow-unrelated-histories", "FETCH_HEAD")
    refusal = clone.refuses(3, "verify")
    if as_remote:
        follow(clone, refusal)
    else:
        clone.run(*quoted(refusal.says("address"))[0].split(), address)
    lasts(clone, team)


@pytest.mark.parametrize(("kind", "remote"), [("blob:none", "origin"), ("tree:0", "forge")])
def test_a_partial_clone(team, kind, remote):
    clone = team.clone("partial", f"--filter={kind}", "--origin", remote)
    follow(clone, clone.refuses(3, "verify").says("partial clone"))
    lasts(clone, team)


def test_a_clone_that_has_lost_an_object(team):
    team.git("clone", "-q", "--no-hardlinks", ".", "../damaged")
    clone = team.at("../damaged")
    oid = clone.git("rev-parse", "HEAD~:ledger.toml")
    (clone / ".git/objects" / oid[:2] / oid[2:]).unlink()
    follow(clone, clone.refuses(3, "verify").says("damaged"))
    lasts(clone, team)


@pytest.mark.parametrize("name", ["HEAD~", "HEAD~^{tree}", "HEAD~:ledger.toml"])
def test_an_object_that_is_emptied_after_a_run_that_saw_it(team, name):
    whole = team.clone("whole")
    team.cl("verify")
    oid = team.git("rev-parse", name)
    path = team / ".git/objects" / oid[:2] / oid[2:]
    path.chmod(0o600)
    path.write_bytes(b"")
    for flags in ([], ["--no-cache"]):
        refusal = team.refuses(3, "verify", *flags).says(oid, "fresh clone")
    assert oid in team.run(*quoted(refusal)[0].split(), status=None).text
    lasts(whole.clone("fresh"), whole)


def test_grafts(team):
    clone = team.clone("grafted")
    clone.write(".git/info/grafts", clone.git("rev-parse", "HEAD~") + "\n")
    follow(clone, clone.refuses(3, "verify").says("grafts"))
    lasts(clone, team)


def test_a_damaged_merge_head(team):
    clone = team.clone("merging")
    clone.write(".git/MERGE_HEAD", "no id\n")
    follow(clone, clone.refuses(3, "verify").says("MERGE_HEAD"))
    lasts(clone, team)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a repository away")
@pytest.mark.parametrize("setting", ["hinted", "*"])
def test_another_owner(team, setting):
    clone = team.clone("theirs")
    clone.run("chown", "-R", "65534", ".")
    refusal = clone.refuses(3, "verify").says(f"safe.directory {clone.path}")
    if setting == "hinted":
        follow(clone, refusal)
    else:
        clone.git("config", "--global", "--add", "safe.directory", setting)
    lasts(clone, team)


def test_no_repository(team, world):
    unpacked = world.at("unpacked")
    unpacked.ledger = team.ledger
    follow(unpacked, unpacked.refuses(3, "verify"))
    unpacked.cl("verify").says("no commit holds it yet")
    unpacked.commit()
    still_guards(unpacked)


def test_sha256_objects(team, world):
    """Debian's libgit2 is told to pass over the setting, and so opens the repository as a newer one
    would. Without a git program to ask, the refusal can only be certledger's own."""
    other = world.at("sha256")
    other.git("init", "-q", "--object-format=sha256")
    other.write(".gitignore", "*.json\n")
    for count in (3, 1, 0):
        other.ledger = without_last(team.ledger, count) if count else team.ledger
        other.commit()
    other.using(PATH=other.env["PATH"].split(os.pathsep)[0]).refuses(3, "verify")
    refusal = other.refuses(3, "verify").says("SHA-256")
    follow(other, refusal, NEW=world / "converted")
    converted = world.at("converted")
    lasts(converted.clone("clone"), converted)


@pytest.mark.parametrize(
    "setting", ["refStorage=files", "objectFormat=sha1", "submodulePathConfig=true"]
)
def test_extensions_that_change_nothing(team, setting):
    team.git("config", "core.repositoryformatversion", "1")
    team.git("config", *f"extensions.{setting}".split("="))
    team = on_path(team, "git")
    team.git("status")
    still_guards(team)
    team.cl("verify", "--staged")


def test_an_unknown_extension_is_named(team):
    team.git("config", "core.repositoryformatversion", "1")
    team.git("config", "extensions.fromTheFuture", "true")
    assert "SHA-256" not in team.refuses(3, "verify").says("fromthefuture").text


@pytest.fixture
def reftable(team):
    clone = on_path(team, "git").clone("reftable", "--ref-format=reftable")
    assert (clone / ".git/reftable").is_dir()
    return clone


def test_a_reftable_needs_a_git_that_reads_it(team, reftable):
    reftable.using(PATH=team.env["PATH"].split(os.pathsep)[0]).refuses(3, "verify").says(
        "reftable", "git 2.45"
    )
    lasts(reftable, team)
    for table in (reftable / ".git/reftable").glob("*.ref"):
        table.unlink()
    reftable.refuses(3, "verify")


def test_a_new_reftable_repository(empty, world):
    place = on_path(world, "git").at("new")
    place.git("init", "-q", "--ref-format=reftable")
    assert "warning" not in place.cl("init", "--order", "append").text
    place.add("alice", 1)
    place.revoke("alice")
    assert "warning" not in place.cl("verify").says("no commit holds it yet").text
    place.commit()
    place.git("worktree", "add", "-q", "--detach", world / "linked")
    place.git("reset", "-q", "--hard", place.commit())
    still_guards(on_path(world, "git").at("linked"))


def test_a_reftables_branches_and_tags(team, reftable):
    reftable.git("tag", "-am", "Tag", "before")
    team.revoke("bob")
    team.commit()
    reftable.git("fetch", "-q")
    refusal = reftable.refuses(1, "tfvars").finds("behind").says("behind origin/main")
    assert reftable.errors("verify", "--base", "origin/main") == {"lost-entry"}
    reftable.refuses(2, "verify", "--base", "nowhere")
    follow(reftable, refusal)
    reftable.cl("diff", "before").says("bob")


def test_a_reftables_reflog(reftable):
    reftable.git("checkout", "-qb", "side")
    reftable.revoke("bob")
    reftable.commit()
    reftable.git("rebase", "-q", "--onto", "main", "side")
    warned = reftable.cl("verify").finds("dropped-revocation")
    reftable.run(*quoted(warned)[0].split())
    assert sha1(2) in reftable.emitted()


def test_a_reftables_hooks(reftable):
    server = reftable.clone("server.git", "--bare", "--ref-format=reftable")
    for place in (reftable, server):
        place.cl("hook", "install")
    reftable.revoke("bob")
    reftable.commit()
    reftable.git("push", "-q", server.path, "main")
    reftable.ledger = without_last(reftable.ledger)
    reftable.run("git", "commit", "-am", "Lose", status=1).finds("lost-entry")
    reftable.commit("Lose", "--no-verify")
    for flags in ([], ["--no-verify"]):
        reftable.run("git", "push", *flags, server.path, "main", status=1).finds("lost-entry").says(
            "has lost"
        )
