"""An auditor's questions: who had access on a day, and who gained and lost it in a period."""

import csv
import datetime
import io
import json

import pytest
from forger import admin_key, forge
from harness import ROOT, sha1
from transcript import blocks

NOW = datetime.datetime.now(datetime.timezone.utc)
ALWAYS = ["report", "--since", "2000-01-01"]


def day(offset):
    return str(NOW.date() + datetime.timedelta(offset))


def events(place, *words):
    return place.cl(*(words or ALWAYS), "--format", "json").json["events"]


@pytest.fixture(scope="module")
def issued_in_2024(ca):
    """A certificate that was valid for the year 2024."""
    place, request = ca.place.at("backdated"), ca.issue("old")
    place.write("index.txt", "")
    place.write("serial", "01\n")
    place.write(
        "ca.cnf",
        "[ca]\ndefault_ca=c\n[c]\ndatabase=index.txt\nserial=serial\nnew_certs_dir=.\n"
        "default_md=sha256\npolicy=p\n[p]\ncommonName=supplied\n",
    )
    dates = ["-startdate", "20240101120000Z", "-enddate", "20241231120000Z"]
    signer = ["-config", "ca.cnf", "-cert", ca.path, "-keyfile", ca.key]
    place.run("openssl", "ca", "-batch", *signer, *dates, "-in", request.csr, "-out", "old.pem")
    return place / "old.pem"


@pytest.fixture
def adopted(repo, issued_in_2024):
    repo.cl("add", issued_in_2024)
    repo.cl("import", "-", "--yes", stdin=f"name,thumbprint,revoked at\ncy,{sha1(3)},2024-06-01\n")
    repo.commit()
    return repo


def test_status_on_a_day(adopted):
    def on(date, *flags):
        return {r["name"]: r for r in adopted.listed("--at", date, *flags).values()}

    assert on("2023-12-31") == {}
    assert set(on("2024-05-31")) == {"old"}
    adopted.cl("list", "--at", "2024-05-31").finds("no-start").says("cy (")
    old, cy = on("2024-06-01")["old"], on("2024-06-01")["cy"]
    assert (old["status"], old["since"], old["since_source"], old["expired"]) == (
        "active",
        "2024-01-01T12:00:00Z",
        "certificate",
        False,
    )
    assert (cy["status"], cy["since_source"]) == ("revoked", "imported")
    assert set(on("2024-12-15", "--expiring", "30")) == {"old"}
    assert on("2024-06-15", "--expiring", "30") == {}
    adopted.cl("list", "--at", "2025-01-01").says("but expired", "2024-06-01*", "signer's claim")

    adopted.revoke("old")
    adopted.cl("prune", "--yes")
    assert "revoked_at" not in on(day(-1))["old"] and on(day(-1))["old"]["status"] == "active"
    assert on(day(1))["old"]["status"] == "pruned"
    rows = csv.DictReader(io.StringIO(adopted.cl("list", "--at", day(-1), "--format", "csv").out))
    assert [(row["name"], row["expired"]) for row in rows] == [("cy", "false"), ("old", "true")]


def test_adoption_is_not_a_change_of_access(adopted):
    year = events(adopted, "report", "--since", "2024-01-01", "--until", "2024-06-01")
    assert [(e["event"], e["name"], e["date_source"]) for e in year] == [
        ("gained", "old", "certificate"),
        ("lost", "cy", "imported"),
    ]
    lately = adopted.cl("report", "--since", day(-1), "--format", "json").json
    assert [e["event"] for e in lately["events"]] == ["signer-added"]
    assert [e["name"] for e in lately["dated_outside"]] == ["old", "cy"]
    adopted.cl("report", "--since", day(-1)).says("Left out: 2 events")
    adopted.cl("report", "--since", day(2)).says("No changes")


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_the_commit_that_brought_it_and_how_long_that_took(team, how):
    writer = team.admit("ci")
    team.commit()
    team.git("checkout", "-qb", "side")
    team.revoke("bob", "--reason", "keyCompromise", "--note", "lost laptop", "--key", writer)
    on_side = team.commit()
    assert events(team)[-1]["commit"] == on_side
    team.git("checkout", "-q", "main")
    later = NOW + datetime.timedelta(days=3, hours=1)
    merger = team.using(GIT_COMMITTER_DATE=f"{int(later.timestamp())} +0900")
    merger.git("merge", how, "--no-commit", "side")
    merge = merger.commit()
    team.git("mv", "ledger.toml", "vpn.toml")
    trusted = team.commit()
    moved = team.using(CERTLEDGER_FILE="vpn.toml", CERTLEDGER_TRUST=trusted)
    moved.cl("signer", "remove", "ci", "--yes")

    *_, lost, removed = events(moved)
    assert {key: lost[key] for key in ("event", "name", "signer", "reason", "note", "commit")} == {
        "event": "lost",
        "name": "bob",
        "signer": "ci",
        "reason": "keyCompromise",
        "note": "lost laptop",
        "commit": merge,
    }
    signed = datetime.datetime.fromisoformat(lost["signed_at"])
    assert lost["delay_seconds"] == int(later.timestamp()) - signed.timestamp()
    assert removed["event"] == "signer-removed" and "commit" not in removed
    moved.cl(*ALWAYS).says(merge[:8], "3 days", "uncommitted", "worked until a gateway had it")
    assert all("commit" not in event for event in events(moved, *ALWAYS, "--no-history"))


def test_prunes_and_retired_roots_are_listed(adopted):
    adopted.revoke("old")
    adopted.cl("prune", "--yes")
    body = f'retire = {{ name = "Old Root", covers = ["{sha1(3)}"], spki = "{"0" * 64}" }}'
    adopted.ledger += forge(adopted, admin_key(adopted), body, [adopted.log()[-1]["id"]])[1]
    rows = {event["event"]: event for event in events(adopted)}
    assert rows["pruned"]["reason"] == "expired 2024-12-31"
    assert rows["root-retired"]["name"] == "Old Root"
    for date, retired in (("2026-02-28", False), ("2026-03-01", True)):
        cy = adopted.listed("--at", date, "--status", "revoked")[sha1(3)]
        assert cy["root_retired"] == retired
    adopted.cl("list").says("revoked, root retired")
    assert {e["name"]: e["deployment"] for e in events(adopted, *ALWAYS, "--event", "lost")} == {
        "cy": "retired",
        "old": "expired",
    }
    assert "pending" not in adopted.cl(*ALWAYS).says("(root retired)").out


def test_a_theft_is_no_leaver_and_the_report_can_be_filtered(team):
    team.revoke("bob", "--reason", "keyCompromise")
    team.add("bob", 3, "--note", "TICKET-7")

    def rows(*flags):
        return [(e["name"], e["event"], e.get("change")) for e in events(team, *ALWAYS, *flags)]

    assert rows("--event", "left") == [("alice", "lost", "left")]
    assert rows("--event", "compromised") == [("bob", "lost", None)]
    assert rows("--name", "B*", "--event", "joined", "--event", "renewed") == [
        ("bob", "gained", "joined"),
        ("bob", "gained", "renewed"),
    ]
    assert "left" not in team.cl(*ALWAYS, "--name", "bob").says("key compromised", "TICKET-7").out
    team.refuses(2, *ALWAYS, "--event", "gone")


def test_what_a_gateway_listed_is_only_found_and_named_by_its_certificate(repo, ca):
    carol = ca.issue("carol")
    listed = json.dumps([{"name": "old-laptop-7", "thumbprint": carol.sha1}])
    repo.cl("import", "-", "--yes", stdin=listed)
    repo.cl("add", carol)
    (lost,) = events(repo, *ALWAYS, "--event", "lost")
    assert (lost["name"], lost["date_source"]) == ("carol", "found")
    repo.cl(*ALWAYS, "--name", "carol").says(f"by {lost['date'][:10]}")
    assert repo.listed()[carol.sha1]["name"] == "carol"
    assert repo.log("carol") == repo.log("old-laptop-7") != []


def test_each_loss_shows_when_each_gateway_refused_and_disconnected_it(team):
    def report(gateway, seen, **lists):
        fields = {"gateway": f'"{gateway}"', "seen": seen}
        fields |= {key: f'["{sha1(number)}"]' for key, number in lists.items()}
        table = ", ".join(f"{key} = {value}" for key, value in sorted(fields.items()))
        body = f'evidence = {{ name = "vpn", {table} }}'
        team.ledger += forge(team, admin_key(team), body, [team.log()[-1]["id"]])[1]

    team.revoke("bob")
    first, second = "2026-03-01T10:00:00Z", "2026-03-01T11:00:00Z"
    report("/east/vpn", first, refused=1)
    report("/east/vpn", second, disconnected=1)
    report("/west/vpn", second, refused=1, failed=2)
    alice, bob = events(team, *ALWAYS, "--event", "lost")
    assert alice["gateways"] == [
        {"gateway": "/east/vpn", "refused_at": first, "disconnected_at": second, "failed": False},
        {"gateway": "/west/vpn", "refused_at": second, "failed": False},
    ]
    assert alice["deployed_at"] == second and "disconnected_at" not in alice
    table = team.cl(*ALWAYS).out.split("DISCONNECTED\n")[1].split("\n\n")[0]
    assert [line.split()[2:] for line in table.splitlines()] == [
        [alice["date"], "/east/vpn", first, second],
        [alice["date"], "/west/vpn", second, "unknown"],
        [bob["date"], "/east/vpn", "unknown", "unknown"],
        [bob["date"], "/west/vpn", "failed", "unknown"],
    ]
    assert team.log("alice")[-1]["refused"] == [sha1(1)]


def test_the_page_for_audits(team):
    ((_, script),) = blocks(ROOT / "docs/audit.md")
    team.run("sh", "-ec", script).finds("no-start").says("alice")


def test_text_stays_text_in_every_format(repo):
    repo.add("=SUM(1)|@all", 1)
    rows = list(csv.DictReader(io.StringIO(repo.cl(*ALWAYS, "--format", "csv").out)))
    assert rows[-1]["name"] == "'=SUM(1)|@all"
    lines = repo.cl(*ALWAYS, "--format", "markdown").out.splitlines()
    table = [line.replace("\\|", "") for line in lines if line.startswith("|")]
    assert len(table) == 4 and {line.count("|") for line in table} == {8}
    assert "`=SUM(1)@all`" in table[-1]


def test_a_period_must_make_sense(team):
    team.refuses(2, "report").says("--since")
    team.refuses(2, "report", "--since", "03/04/2026").says("ambiguous")
    team.refuses(2, "report", "--since", "2026-02-01", "--until", "2026-01-31")
    team.refuses(2, "list", "--at", "yesterday").says("YYYY-MM-DD")
