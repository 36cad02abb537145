"""--trust: a commit that was verified in full stands for the history before it."""

import pytest
from harness import sha1, without_last


@pytest.fixture
def trusting(team):
    return team.using(CERTLEDGER_TRUST=team.git("rev-parse", "HEAD"))


def lose(place, name):
    oid = place.git("rev-parse", name)
    (place / ".git/objects" / oid[:2] / oid[2:]).unlink()


def test_only_later_commits_are_read_and_the_output_says_so(team, trusting):
    trusted = team.git("rev-parse", "HEAD")
    team.revoke("bob")
    team.commit()
    assert team.cl("verify", "--format", "json").json["versions"] == 4
    lose(team, "HEAD~2:ledger.toml")
    report = team.cl("verify", "--trust", trusted, "--format", "json").json
    assert (report["versions"], report["trusted"], report["findings"]) == (2, trusted, [])
    assert f"trusted commit {trusted}" in trusting.cl("verify").out
    trusting.cl("tfvars").says(trusted)
    assert trusting.emitted() == {sha1(1), sha1(2)}
    # What a trusting run left in the checkpoint must not shorten a full one.
    team.using(CERTLEDGER_TRUST="").refuses(3, "verify").says("missing")


@pytest.mark.parametrize("holder", ["trusted", "later", "side"])
def test_a_loss_is_seen_wherever_the_entry_stood(team, trusting, holder):
    """The side branch forks before the trusted commit, and its clock is years behind."""
    if holder == "side":
        team.git("checkout", "-qb", "side", "HEAD~")
        team.revoke("bob")
        team.using(GIT_COMMITTER_DATE="2001-01-01T00:00:00Z").commit()
        team.git("checkout", "-q", "main")
        team.git("merge", "-s", "ours", "side")
    else:
        if holder == "later":
            team.revoke("bob")
            team.commit()
        team.ledger = without_last(team.ledger)
    team.commit()
    assert trusting.errors() == trusting.errors("verify", "--no-cache") == {"lost-entry"}
    trusting.refuses(1, "tfvars")
    trusting.cl("repair")
    assert sha1(1 if holder == "trusted" else 2) in trusting.emitted()


def test_a_swapped_ledger_is_seen(team, trusting):
    team.at("other").cl("init")
    (team / "other/ledger.toml").rename(team / "ledger.toml")
    team.commit()
    assert trusting.errors() == {"swapped-ledger"}


def test_a_commit_without_this_ledger_vouches_for_nothing(team):
    old = without_last(team.ledger)
    team.git("rm", "-q", "ledger.toml")
    trusting = team.using(CERTLEDGER_TRUST=team.commit())
    team.ledger = old
    team.commit()
    report = trusting.cl("verify", "--format", "json", status=1)
    assert (report.codes(), report.codes("warning")) == ({"lost-entry"}, {"unused-trust"})
    assert "trusted" not in report.json


def test_a_commit_that_is_no_ancestor(team, trusting):
    team.git("checkout", "-qb", "old", "HEAD~")
    assert trusting.errors() == {"untrusted-history"}
    assert team.errors("verify", "--trust", "12" * 20) == {"untrusted-history"}
    trusting.refuses(1, "tfvars").finds("untrusted-history").says("merge")
    team.git("merge", "main")
    assert trusting.emitted() == {sha1(1)}


def test_only_a_full_id_is_taken(team):
    """A name or an abbreviation is something that a branch or a tag can take over."""
    for name in ("HEAD", "main", team.git("rev-parse", "--short", "HEAD")):
        team.refuses(2, "verify", "--trust", name).says("git rev-parse")
