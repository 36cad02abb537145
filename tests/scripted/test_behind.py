"""A list is not made while a branch that leads the project has more revocations."""

import pytest
from harness import sha1
from repositories import follow


def revoke_bob(place):
    place.revoke("bob")
    place.commit()


def is_behind(place, branch):
    refusal = place.refuses(1, "tfvars").finds("behind").says(f"behind {branch},", "revoke bob")
    assert place.emitted("--allow-behind") == {sha1(1)}
    follow(place, refusal)
    assert place.emitted() == {sha1(1), sha1(2)}


def warnings(place):
    return place.cl("verify", "--format", "json").codes("warning")


@pytest.mark.parametrize(("name", "flags"), [("main", []), ("production", ["--prune"])])
def test_the_default_branch_was_renamed(team, name, flags):
    team.git("branch", "-m", "master")
    clone = team.clone("clone")
    team.git("branch", "-m", name)
    revoke_bob(team)
    clone.git("fetch", "-q", *flags)
    is_behind(clone, f"origin/{name}")


@pytest.mark.parametrize("name", ["trunk", "develop"])
def test_a_ci_checkout_that_does_not_know_the_default_branch(team, world, name):
    team.git("branch", "-m", name)
    team.git("branch", "feature")
    revoke_bob(team)
    job = world.at("job")
    job.git("init", "-q")
    job.git("remote", "add", "origin", team.path)
    job.git("-c", "remote.origin.followRemoteHEAD=never", "fetch", "-q")
    job.git("checkout", "-q", "origin/feature")
    is_behind(job, f"origin/{name}")


@pytest.mark.parametrize("name", ["main", "develop"])
def test_a_fork(team, name):
    team.git("branch", "-m", name)
    clone = team.clone("fork.git", "--bare").clone("clone")
    revoke_bob(team)
    clone.git("remote", "add", "-f", "company", team.path)
    is_behind(clone, f"company/{name}")


@pytest.mark.parametrize("flags", [["-b", "live"], ["--no-track", "-b", "production"]])
def test_the_branchs_own_upstream(team, flags):
    team.git("branch", "production")
    clone = team.clone("clone")
    clone.git("checkout", "-q", *flags, "origin/production")
    team.git("checkout", "-q", "production")
    revoke_bob(team)
    team.git("checkout", "-q", "main")
    clone.git("fetch", "-q")
    is_behind(clone, "origin/production")


@pytest.mark.parametrize("name", ["main", "develop"])
def test_the_local_default_branch(team, name):
    team.git("branch", "-m", name)
    place = team if name == "main" else team.clone("clone")
    place.git("branch", "feature")
    revoke_bob(place)
    place.git("checkout", "-q", "feature")
    is_behind(place, name)


def test_a_revocation_under_review_stops_nobody_else(team):
    team.git("checkout", "-qb", "request")
    revoke_bob(team)
    team.git("checkout", "-q", "main")
    for place in (team, team.clone("clone")):
        assert place.emitted() == {sha1(1)}
        assert warnings(place) == set()


def test_a_single_branch_clone_says_that_it_cannot_compare(team):
    team.git("branch", "feature")
    revoke_bob(team)
    clone = team.clone("clone", "--single-branch", "-b", "feature")
    assert warnings(clone) == {"default-branch-unknown"}
    follow(clone, clone.cl("tfvars").finds("default-branch-unknown"))
    is_behind(clone, "origin/main")
    team.add("carol", 3)
    team.revoke("carol")
    team.commit()
    clone.git("pull", "-q")
    assert warnings(clone) == {"behind"}


def test_a_shallow_branch_to_compare_with(team):
    clone = team.clone("fork.git", "--bare").clone("clone")
    revoke_bob(team)
    team.commit()
    clone.git("remote", "add", "upstream", f"file://{team.path}")
    clone.git("fetch", "-q", "--depth", "1", "upstream")
    follow(clone, clone.refuses(3, "tfvars").says("shallow"))
    is_behind(clone, "upstream/main")


def test_a_branch_whose_ledger_a_filter_hides(team):
    clone = team.clone("clone")
    for place in (team, clone):
        place.git("config", "filter.coded.clean", "base64")
        place.git("config", "filter.coded.smudge", "base64 -d")
    team.write(".gitattributes", "ledger.toml filter=coded\n")
    revoke_bob(team)
    clone.git("fetch", "-q")
    assert clone.emitted("--allow-behind") == {sha1(1)}
    follow(clone, clone.refuses(3, "tfvars").says("origin/main", "cannot be read"))
    follow(clone, clone.refuses(3, "verify").says("filter 'coded'"))
    assert clone.emitted() == {sha1(1), sha1(2)}
