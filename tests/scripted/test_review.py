"""diff, the report formats, status and list."""

import csv
import html.parser
import io
import os
import re

import pytest
from harness import DATA, ROOT, sha1, without_last

HOSTILE = [
    "<img src=x onerror=alert(1)>",
    "@octocat @org/team #12 GH-3 :tada:",
    "[a](https://example.com) www.example.com",
    "a@example.com",
    "`` ` **b** _c_ ~~d~~ $e$ | f \\",
    "::error::x 100%0A",
    "##vso[task.complete] ##[error]x",
    "1. # h",
    "&lt;b&gt;",
    "=cmd|' /c x'!A0",
]


@pytest.fixture
def branch(team):
    team.git("checkout", "-qb", "request")
    return team


def expected(name, text):
    """Set CERTLEDGER_TEST_REFRESH=1 to write these files anew, and review their diff."""
    path = ROOT / "tests/scripted/expected" / name
    text = re.sub(r"SHA256:[\w+/]+", "SHA256:KEY", text)
    if os.environ.get("CERTLEDGER_TEST_REFRESH"):
        path.write_text(text)
    assert text == path.read_text()


@pytest.mark.parametrize("form", ["text", "markdown", "github"])
def test_what_a_reviewer_sees(branch, form):
    branch.add("carol", 3, "--expires", "2090-01-01")
    branch.revoke(
        "bob", "--reason", "keyCompromise", "--note", "laptop stolen", "--key", branch.admit("ci")
    )
    branch.cl("prune", "alice", "--expires", "2020-01-01", "--yes")
    branch.commit()
    expected(f"diff.{form}", branch.cl("diff", "main", "request", "--format", form).out)


def test_annotations_are_on_the_entries_lines(branch):
    branch.revoke("bob")
    line = int(
        re.search(
            r"file=ledger.toml,line=(\d+)", branch.at("sub").cl("diff", "--format", "github").out
        )[1]
    )
    assert branch.ledger.splitlines()[line].startswith('revoke = { name = "bob"')
    branch.ledger = branch.ledger.replace('"left"', '"back"')
    branch.at("sub").cl("verify", "--format", "github", status=1).says(
        f"::error file=ledger.toml,line={line - 5},"
    )


def test_a_branch_that_is_only_behind_passes(branch):
    branch.add("carol", 3)
    branch.commit()
    branch.git("checkout", "-q", "main")
    branch.revoke("bob")
    branch.at("later").cl("init")
    branch.commit()
    assert "bob" not in branch.cl("diff", "main", "request").says("carol", "2 of 300").out
    clone = branch.clone("clone", "-b", "request")
    clone.cl("diff").says("origin/main", "carol")


def test_what_must_not_be_merged(branch, world):
    good = branch.ledger
    branch.ledger = good.replace('"left"', '"back"')
    branch.refuses(1, "diff", "main").finds("lost-entry").says(
        'was: revoke = { name = "alice"', 'now: revoke = { name = "alice"'
    ).finds("lost-entry").says('note = "left"', 'note = "back"')
    branch.ledger = without_last(good)
    assert branch.errors("diff", "main") == {"lost-entry"}
    old_id = re.search(r"entry\.(\w+)", good)[1]
    branch.ledger = (DATA / "vectors/plain.toml").read_text()
    branch.refuses(1, "diff", "main").finds("swapped-ledger").says(old_id, "ae37b1748")
    (branch / "ledger.toml").unlink()
    assert branch.errors("diff", "main") == {"deleted-ledger"}
    branch.commit()
    assert branch.errors("diff", "main", "request") == {"deleted-ledger"}


def test_a_loss_within_the_branch(branch):
    branch.revoke("bob")
    branch.commit()
    branch.git("checkout", "main", "--", "ledger.toml")
    branch.commit()
    assert branch.errors("diff", "main", "request") == {"lost-entry"}


def test_a_late_entry_shows_before_the_merge(team):
    key = team.admit("ci")
    team.git("branch", "request", team.commit())
    team.cl("signer", "remove", "ci", "--yes")
    team.commit()
    team.git("checkout", "-q", "request")
    team.revoke("bob", "--key", key)
    team.cl("verify")
    assert team.errors("diff", "main") == {"late-entry"}


def test_every_ledger_is_found(empty):
    empty.cl("init")
    empty.cl("diff").says("a new ledger")
    empty.commit()
    staging = empty.at("staging")
    staging.cl("init")
    staging.add("carol", 3)
    empty.git("mv", "ledger.toml", "production.toml")
    empty.cl("diff").says("moves from ledger.toml to production.toml", "staging/ledger.toml: carol")


def test_reviewing_one_ledger(branch):
    branch.at("staging").cl("init")
    branch.revoke("bob")
    assert "a new ledger" not in branch.cl("diff", "--ledger", "ledger.toml").says("bob").out
    branch.refuses(2, "diff", "--ledger", "absent.toml").says("neither side")


def test_only_new_commits_are_read(branch):
    branch.add("carol", 3)
    branch.commit()
    oid = branch.git("rev-parse", "main~2^{tree}")
    (branch / ".git/objects" / oid[:2] / oid[2:]).unlink()
    branch.cl("diff", "main", "request").says("carol")
    branch.cl("verify", status=3)


class Rendered(html.parser.HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text, self.prose, self.in_code = set(), "", "", False
        self.feed(page)

    def handle_starttag(self, tag, _):
        self.tags.add(tag)
        self.in_code = tag == "code"

    def handle_endtag(self, _):
        self.in_code = False

    def handle_comment(self, _):
        self.tags.add("comment")

    def handle_data(self, data):
        self.text += data
        self.prose += "" if self.in_code else data


def test_other_peoples_text_stays_text(branch):
    for number, text in enumerate(HOSTILE, 3):
        branch.add(text, number)
        branch.revoke(sha1(number), "--note", text)
    good = branch.ledger
    branch.commit()
    for status in (0, 1):
        markdown = branch.cl("diff", "main", "--format", "markdown", status=status).out
        extensions = [
            word
            for name in ("autolink", "table", "strikethrough", "tasklist")
            for word in ("-e", name)
        ]
        page = Rendered(branch.run("cmark-gfm", "--unsafe", *extensions, stdin=markdown).out)
        assert page.tags <= {"h2", "h3", "ul", "li", "code"} | (
            {"strong", "em"} if status else set()
        )
        assert not re.search(r"[@#$]|GH-|:\w+:|www", page.prose)
        assert status or all(text in page.text for text in HOSTILE[:5])
        for line in branch.cl("diff", "main", "--format", "github", status=status).out.splitlines():
            assert re.match(r"::(notice|error) ", line) and "100%0A" not in line
        for form in ("text", "json", "github"):
            shown = branch.cl("diff", "main", "--format", form, status=status).text
            assert not re.search(r"##(vso)?\[|^\s*::error::", shown, re.M)
        branch.ledger = without_last(good, 20)
    branch.ledger = good
    rows = list(csv.DictReader(io.StringIO(branch.cl("list", "--format", "csv").out)))
    assert {row["name"].removeprefix("'") for row in rows} >= set(HOSTILE)
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))]


def test_markdown_fits_a_comment(branch):
    rows = "".join(f"{'long name ' * 20}{number},{sha1(number)}\n" for number in range(3, 400))
    branch.cl("import", "--yes", "-", stdin=rows)
    branch.admit("ci")
    result = branch.cl("diff", "--format", "markdown").says(
        "do not fit here", "ci is added", "Revocation list"
    )
    assert 20000 < len(result.raw) < 65536


def test_status_and_filters(team, ca):
    soon = ca.issue("bob", days=10)
    team.cl("add", soon, ca.issue("carol", days=90))
    team.cl("tfvars")
    facts = team.cl("status", "--format", "json").json
    assert [
        facts[key] for key in ("ok", "active", "revoked", "room", "several_active", "tfvars")
    ] == [True, 3, 1, 299, ["bob"], "current"]
    assert (len(facts["uncommitted"]), len(facts["expiring"])) == (2, 1)
    assert list(team.listed("--expiring", "30")) == [soon.sha1]
    assert len(team.listed("--name", "b*", "--status", "active")) == 2
    team.revoke("carol")
    screen = (
        team.cl("status", "--limit", "4")
        .says("verifies", "stale", "room for 2", "Room runs out")
        .out
    )
    assert len(screen.splitlines()) < 24
    team.ledger = without_last(team.ledger, 4)
    team.refuses(1, "status").finds("lost-entry").says("does not verify")


def test_status_warns_of_one_admin_and_no_merge_attribute(team):
    def warnings():
        return team.cl("status", "--format", "json").codes("warning")

    team.write(".gitattributes", "ledger.toml merge=union\n*.toml merge=text\n")
    assert warnings() == {"single-admin", "no-attribute"}
    line = team.cl("status").err.split("commit it: ")[1].splitlines()[0]
    team.write(".gitattributes", f"*.toml merge=text\n{line}\n")
    team.admit("ci")
    assert warnings() == {"single-admin"}
    team.admit("deputy", "admin")
    assert warnings() == set()
    team.cl("signer", "remove", "deputy", "--yes")
    assert warnings() == {"single-admin"}
    assert "Gateway list" not in team.cl("status").says("1 in the ledger").out
