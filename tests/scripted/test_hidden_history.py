"""Histories that the check cannot see into, and ledgers that are not where they seem to be."""

import pytest
from harness import sha1, without_last
from repositories import follow, on_path, quoted, still_guards


def coverage(place, *flags):
    report = place.cl("verify", "--format", "json", *flags).json
    return report["versions"], report["unreadable_versions"]


def test_the_check_says_how_many_versions_it_saw(team):
    team.commit("Leaves the ledger alone")
    team.cl("verify").says("3 committed versions")
    team.cl("status").says("3 committed versions")
    team.at("new").cl("init")
    team.at("new").cl("verify").says("no commit holds it yet")
    assert "none lost" not in team.at("new").cl("verify").out
    good = team.ledger
    team.ledger = "no ledger"
    team.commit()
    team.ledger = good
    assert (coverage(team), coverage(team.at("new"))) == ((3, 1), (1, 0))


def put_filter_on(place, kind):
    if kind == "lfs":
        place.git("lfs", "install", "--skip-repo")
        place.git("lfs", "track", "*.toml")
        return
    place.git("crypt", "init")
    with (place / ".gitattributes").open("a") as attributes:
        attributes.write("*.toml filter=git-crypt diff=git-crypt\n")


@pytest.mark.parametrize(("kind", "plain_versions"), [("crypt", 0), ("lfs", 1)])
def test_a_filter(empty, kind, plain_versions):
    empty.cl("init", "--order", "append")
    ledger_id = empty.ledger_id()
    if plain_versions:
        empty.commit()
    put_filter_on(empty, kind)
    empty.add("alice", 1)
    empty.commit()
    empty.refuses(3, "revoke", "alice", "--yes").says("--no-history")
    empty.revoke("alice", "--no-history")
    empty.commit()
    empty.git("revert", "HEAD")
    for words in (["tfvars"], ["diff"], ["diff", "HEAD~", "HEAD"], ["hook", "run", "pre-commit"]):
        empty.refuses(3, *words).says("filter")
    if kind == "crypt":
        locked = empty.clone("locked")
        locked.refuses(3, "verify").says("filter 'git-crypt'")
        locked.refuses(3, "repair").says("where the filter works")
        locked.refuses(3, "repair", "--ledger-id", ledger_id).says("git-crypt unlock")

    below = empty.at("module")
    follow(below, below.refuses(3, "verify").says("filter"))
    empty.cl("verify", "--staged")
    empty.cl("hook", "run", "pre-commit")
    empty.git("commit", "-qm", "Store the ledger as it is")
    assert coverage(empty) == (plain_versions + 1, 2)
    empty.cl("verify").says("2 more could not be read")
    still_guards(empty.clone("clone"))


def test_taking_a_filter_off_does_not_show_the_history(empty):
    empty.cl("init", "--order", "append")
    put_filter_on(empty, "crypt")
    empty.add("alice", 1)
    empty.revoke("alice")
    empty.commit()
    empty.write(".gitattributes", "")
    follow(empty, empty.refuses(3, "tfvars").says("in no form that can be read"))
    empty.commit()
    still_guards(empty)


def test_a_filter_that_hides_nothing(team):
    team.git("config", "filter.tidy.clean", "cat")
    team.write(".gitattributes", "* filter=tidy\n")
    team.revoke("bob")
    team.commit()
    still_guards(team)
    team.cl("diff", "HEAD~")


class Unit:
    """A Terragrunt unit that holds the ledger, and runs certledger where Terraform would run."""

    def __init__(self, repo, source, **env):
        self.place = on_path(repo, "terragrunt").using(TG_NO_AUTO_INIT="true", **env)
        module = repo.at("../module" if source == "git" else "modules")
        module.at("vpn").write("main.tf", "")
        address = "./modules//vpn"
        if source == "git":
            module.git("init", "-q")
            module.commit()
            address = f"git::file://{module.path}//vpn"
        repo.write("terragrunt.hcl", f'terraform {{\n  source = "{address}"\n}}\n')
        repo.write(".git/info/exclude", ".terragrunt-cache\n")

    def copy(self):
        """The directory that Terragrunt has just prepared."""
        done = self.place.run("terragrunt", "exec", "--in-download-dir", "--", "pwd")
        return self.place.at(done.out.strip())


def test_terragrunt_with_a_local_source(team):
    unit = Unit(team, "local")
    copy = unit.copy()
    assert coverage(copy) == (3, 0)
    copy.cl("tfvars")
    refusal = copy.refuses(1, "revoke", "bob", "--yes").finds("ledger-copy")
    assert quoted(refusal) == [f"--ledger {team / 'ledger.toml'}"]
    copy.revoke("bob", *quoted(refusal)[0].split())
    assert copy.errors() == {"stale-copy"}
    assert unit.copy().emitted() == {sha1(1), sha1(2)}

    team.commit()
    team.git("revert", "HEAD")
    team.write("terragrunt.hcl", team.git("show", "HEAD~:terragrunt.hcl"))
    team.git("checkout", "HEAD~", "--", "modules")
    assert unit.copy().errors() == {"lost-entry"}
    copy.refuses(1, "repair").finds("ledger-copy")
    (team / "ledger.toml").unlink()
    team.at("other").cl("init")
    (team / "other/ledger.toml").rename(team / "ledger.toml")
    assert unit.copy().errors() == {"swapped-ledger"}


def test_terragrunt_with_a_git_source(team):
    team.ledger = without_last(team.ledger)
    copy = Unit(team, "git").copy()
    for words in (["verify"], ["tfvars"], ["revoke", "bob", "--yes"]):
        refusal = copy.refuses(3, *words).says("clone of the module")
    real = quoted(refusal)[0].split()
    assert real == ["--ledger", str(team / "ledger.toml")]
    assert copy.errors("verify", *real) == {"lost-entry"}
    copy.refuses(1, "revoke", "bob", "--yes", "--no-history").finds("ledger-copy")
    copy.cl("repair", *real)
    assert copy.emitted(*real) == {sha1(1)}
    # A ledger above the unit is not copied at all.
    (copy / "ledger.toml").unlink()
    assert quoted(copy.refuses(3, "verify"))[0].split() == real


@pytest.mark.parametrize("source", ["local", "git"])
def test_terragrunt_with_its_cache_elsewhere(team, world, source):
    copy = Unit(team, source, TG_DOWNLOAD_DIR=world / "downloads").copy()
    assert world / "downloads" in copy.path.parents
    copy.refuses(3, "tfvars").says("Terragrunt's copy", "--ledger")
    assert copy.emitted("--ledger", team / "ledger.toml") == {sha1(1)}


def test_terragrunt_with_a_ledger_that_is_not_committed_yet(empty):
    empty.cl("init")
    copy = Unit(empty, "local").copy()
    assert "warning" not in copy.cl("tfvars").text
    copy.refuses(1, "add", "--name", "alice", "--thumbprint", sha1(1))
    empty.add("alice", 1)


def test_a_copy_that_git_ignores(team):
    team.write(".git/info/exclude", "build\n")
    copy = team.at("build")
    copy.ledger = team.ledger
    assert copy.emitted() == {sha1(1)}
    copy.revoke("bob", *quoted(copy.refuses(1, "revoke", "bob", "--yes"))[0].split())
    assert sha1(2) in team.emitted()
    copy.refuses(1, "tfvars").finds("stale-copy").says("revoke bob")

    (team / "ledger.toml").rename(copy / "ledger.toml")
    follow(copy, copy.refuses(1, "add", "--name", "carol", "--thumbprint", sha1(3)))
    copy.add("carol", 3)


def test_a_new_ledger_that_git_ignores(empty):
    empty.write(".git/info/exclude", "*.toml\n")
    empty.cl("init")
    follow(empty, empty.add("alice", 1).finds("ignored-ledger"))
    assert "warning" not in empty.cl("verify").text


def test_a_copy_inside_another_repository(team):
    inner = team.at(".terraform/modules/vpn")
    inner.git("init", "-q")
    inner.commit()
    inner.ledger = without_last(team.ledger)
    assert inner.emitted(*quoted(inner.refuses(3, "tfvars"))[0].split()) == {sha1(1)}


@pytest.fixture
def staging(team):
    """A second ledger below the first, in which carol (3) is revoked."""
    place = team.at("env/staging")
    place.cl("init")
    place.add("carol", 3)
    place.revoke("carol")
    team.commit()
    return place


@pytest.mark.parametrize("committed", [False, True])
def test_a_deleted_nested_ledger(team, staging, committed):
    (staging / "ledger.toml").unlink()
    if committed:
        team.commit()
    below = staging.at("modules")
    assert staging.errors() == below.errors() == {"deleted-ledger"}
    below.refuses(1, "revoke", "bob", "--yes")
    refusal = below.refuses(1, "tfvars")
    assert below.emitted(*quoted(refusal)[1].split()) == team.at("env").emitted() == {sha1(1)}
    follow(below, refusal)
    assert below.emitted() == {sha1(3)}


def test_a_directory_that_rightly_uses_the_ledger_above_it(team):
    once, mistake = team.at("once"), team.at("mistake")
    team.git("mv", "ledger.toml", "once")
    mistake.cl("init")
    team.commit()
    team.git("mv", "once/ledger.toml", ".")
    (mistake / "ledger.toml").unlink()
    team.commit()
    assert once.emitted() == mistake.emitted() == {sha1(1)}


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("nested", [False, True])
def test_a_moved_ledger(team, staging, nested, committed):
    old = staging if nested else team
    expected = old.emitted()
    (old / "ledger.toml").rename(team.at("new") / "ledger.toml")
    if committed:
        team.commit()
    assert old.errors() == old.errors("verify", "--ledger", "ledger.toml") == {"moved-ledger"}
    old.refuses(1, "init").finds("moved-ledger").says("new/ledger.toml")
    refusal = old.refuses(1, "repair").finds("moved-ledger").says("new/ledger.toml")
    assert "deleted" not in refusal.err.replace(str(team.path), "")
    assert old.emitted(*quoted(refusal)[0].split()) == expected


@pytest.mark.parametrize(
    ("patterns", "inside", "flags", "revoked"),
    [
        (["--cone", "elsewhere"], ".", ["--ledger", "env/staging/ledger.toml"], 3),
        (["--cone", "elsewhere"], ".", ["--ledger", "env/staging"], 3),
        (["--no-cone", "/ledger.toml"], "env/staging", [], 3),
        (["--no-cone", "/env"], ".", [], 1),
    ],
)
def test_a_sparse_checkout(team, staging, patterns, inside, flags, revoked):
    team.git("sparse-checkout", "set", *patterns)
    place = team.at(inside)
    assert place.errors("verify", *flags) == {"sparse-ledger"}
    place.refuses(1, "repair", *flags)
    if not flags:
        place.refuses(1, "init").finds("sparse-ledger")
    follow(place, place.refuses(1, "tfvars", *flags).finds("sparse-ledger"))
    assert place.emitted(*flags) == {sha1(revoked)}
