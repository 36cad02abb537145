"""The gateway's limit, and making room under it."""

import datetime

import pytest
from forger import forge
from harness import TFVARS, sha1


def days_ago(days):
    return str(datetime.datetime.now(datetime.timezone.utc).date() - datetime.timedelta(days))


def revoke_many(repo, numbers, expires):
    repo.cl(
        "import",
        "--yes",
        "-",
        "--revoked",
        stdin="name,thumbprint,expires\n" + "".join(f"u{n},{sha1(n)},{expires}\n" for n in numbers),
    )


def test_the_limit(repo):
    revoke_many(repo, range(1, 240), "2090-01-01")
    assert repo.cl("tfvars").err == ""
    revoke_many(repo, [240], "2090-01-01")
    repo.cl("tfvars").finds("near-limit").says("80%", "rotate the root")
    revoke_many(repo, range(241, 301), days_ago(40))
    repo.cl("tfvars")
    revoke_many(repo, [301], days_ago(10))
    repo.refuses(1, "tfvars").finds("over-limit").says("301", "would free 60 entries")
    repo.refuses(1, "external", stdin="{}")
    assert len(repo.emitted("--limit", "0")) == len(repo.emitted("--limit", "301")) == 301

    repo.refuses(2, "prune").says("--yes", "u241")
    repo.cl("prune", "--yes")
    assert repo.cl("tfvars").err.count("warning") == 1
    assert (repo / TFVARS).read_text().count("thumbprint") == 241
    repo.cl("prune", "--yes").says("Nothing to prune")
    repo.cl("prune", "--grace", "5", "--yes")
    assert repo.emitted() == {sha1(n) for n in range(1, 241)}
    assert repo.listed()[sha1(301)]["status"] == "pruned"


def test_with_no_recorded_expiry(team, ca):
    expired, valid = ca.issue("expired", days=-1), ca.issue("valid")
    for certificate in (expired, valid):
        team.cl("add", "--thumbprint", certificate.sha1, "--name", "bare")
    team.revoke("bare")
    team.cl("prune", "--yes").finds("no-expiry").says("Nothing to prune")
    team.refuses(2, "prune", "alice", "--yes").says("--expires")
    team.refuses(2, "prune", "bob", "--expires", "2020-01-01", "--yes").says("not revoked")
    team.refuses(1, "prune", valid, "--expires", "2020-01-01", "--yes")
    team.cl("prune", expired, "--grace", "0", "--yes")
    team.cl("prune", "alice", valid.sha1, "--expires", "2020-01-01", "--yes").says("on your word")
    assert team.emitted() == set()
    team.cl("add", valid)
    assert team.emitted() == {valid.sha1}


def claim(team, key, thumbprint, name, expires, with_cert):
    """A writer states an expiry, by the command or with a made-up cert table."""
    if not with_cert:
        team.cl("add", "--thumbprint", thumbprint, "--expires", expires, "--key", key)
        return
    body = f'add = {{ name = "{name}", expires = {expires}T00:00:00Z, sha1 = "{thumbprint}" }}'
    cert = f'cert = {{ serial = "01", sha256 = "{"0" * 64}" }}'
    team.ledger += forge(team, key, f"{body}\n{cert}", [team.log()[-1]["id"]], "ci")[1]


@pytest.mark.parametrize("with_cert", [False, True])
def test_a_writers_late_date_is_pruned_only_by_name(team, with_cert):
    writer = team.admit("ci")
    team.commit()
    claim(team, writer, sha1(1), "alice", "2018-01-01", with_cert)
    team.cl("diff").says("until 2018-01-01", "by ci after the fact")
    team.commit()
    team.cl("prune", "--yes").finds("unvouched-expiry").says("Nothing to prune", "the writer ci")
    assert team.emitted() == {sha1(1)}
    assert team.cl("status", "--format", "json").json["prunable"] == 0

    copy = team.at("copy")
    copy.cl("init")
    copy.cl("import", "--yes", "../ledger.toml")
    copy.cl("prune", "--yes")
    assert copy.emitted() == {sha1(1)}

    team.cl("prune", sha1(1), "--yes").says("2018-01-01", "the writer ci", "works again")
    team.cl("diff").says("leaves the list", "the writer ci")
    assert team.emitted() == set()


@pytest.mark.parametrize("with_cert", [False, True])
def test_the_certificate_overrules_a_date_in_the_future(team, ca, with_cert):
    writer, old = team.admit("ci"), ca.issue("old", days=-1)
    team.cl("add", old, "--key", writer)
    team.revoke("old")
    claim(team, writer, old.sha1, "old", "2090-01-31", with_cert)
    prune = ["prune", "--grace", "0", "--yes"]
    team.cl(*prune).finds("disputed-expiry").says("Nothing to prune", "according to ci")
    team.refuses(1, *prune, "old").finds("not-expired").says("2090-01-31")
    team.cl(*prune, old)
    claim(team, writer, old.sha1, "old", "2091-01-31", with_cert)
    assert team.emitted() == {sha1(1)}
    assert team.listed()[old.sha1]["expires"][:10] == days_ago(1)


@pytest.mark.parametrize("command", [["add"], ["revoke", "--yes"], ["import"]])
@pytest.mark.parametrize("typed", ["2018-01-01", "2090-01-01"])
def test_a_command_that_sees_the_certificate_corrects_a_typed_date(repo, ca, command, typed):
    carol = ca.issue("carol", days=10)
    repo.cl("add", "--thumbprint", carol.sha1, "--name", "carol", "--expires", typed)
    repo.revoke("carol")
    repo.cl("diff").says(f"{typed}, a date typed by admin@example.com")
    if typed < "2020":
        repo.cl("prune", "--dry-run").says("typed by admin@example.com")
    repo.cl(*command, carol)
    record = repo.listed()[carol.sha1]
    assert (record["expires"][:10], record["expires_source"]) == (days_ago(-10), "certificate")
    written = repo.ledger
    repo.cl("add", "--thumbprint", carol.sha1, "--expires", typed)
    repo.cl("prune", "--yes").says("Nothing to prune")
    assert repo.ledger == written
