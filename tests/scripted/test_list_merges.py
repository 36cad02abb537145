"""Two branches change the module's committed list. git has no attribute for it, like a forge."""

import itertools
import re

import pytest
from harness import TFVARS, sha1


def add(place, first_byte):
    place.cl("add", "--name", f"user-{first_byte}", "--thumbprint", first_byte * 20)


def start(repo, form, names):
    for first_byte in names:
        add(repo, first_byte)
    repo.write(".gitignore", "")
    repo.cl("tfvars", "--shape", "module", "--format", form)
    repo.commit()


def branch(repo, name, change):
    repo.git("checkout", "-q", "-b", name, "main")
    change()
    repo.commit(name)


@pytest.mark.parametrize(("form", "names"), [("json", ["80"]), ("hcl", ["80", "41", "42"])])
def test_changes_to_different_certificates_merge_into_the_right_list(repo, form, names):
    start(repo, form, names)
    changes = {
        "ends": lambda: (add(repo, "00"), add(repo, "FF")),
        "beside-them": lambda: (add(repo, "01"), add(repo, "FE")),
        "before": lambda: (add(repo, "40"), repo.revoke("user-40")),
        "first": lambda: repo.revoke("user-80"),
    }
    changes |= {name: lambda name=name: repo.revoke(f"user-{name}") for name in names[1:]}
    for name, change in changes.items():
        branch(repo, name, change)
    for ours, theirs in itertools.combinations(changes, 2):
        repo.git("checkout", "-q", "--detach", ours)
        repo.git("merge", "-q", theirs)
        repo.cl("tfvars", "--format", form, "--check")


@pytest.mark.parametrize("names", [[], ["80"]], ids=["the first two", "one certificate twice"])
def test_what_would_merge_into_a_wrong_list_conflicts(repo, names):
    start(repo, "json", names)
    for first_byte in ("10", "F0"):
        branch(
            repo,
            first_byte,
            lambda each=first_byte: (
                repo.revoke("user-80", "--note", each) if names else add(repo, each)
            ),
        )
    repo.run("git", "merge", "10", status=1)
    assert repo.git("diff", "--name-only", "--diff-filter=U") == TFVARS


@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick"])
def test_repair_stages_what_it_mends_and_names_the_next_command(empty, operation):
    empty.cl("init")
    (empty / ".gitattributes").unlink()
    start(empty, "json", ["80"])
    for name in ("one", "two"):
        branch(
            empty,
            name,
            lambda name=name: (
                empty.revoke("user-80", "--note", name),
                empty.write("theirs", name),
            ),
        )
    empty.run("git", operation, "one", status=1)
    if operation == "merge":
        empty.git("checkout", "--ours", TFVARS)
    said = empty.cl("repair").says("resolve and `git add` theirs").out
    assert empty.git("diff", "--name-only", "--diff-filter=U") == "theirs"
    empty.write("theirs", "both")
    empty.git("add", "theirs")
    empty.run(*re.search("run: (.*)", said)[1].split())
    assert empty.git("status", "--porcelain", "--branch") == "## two"
    empty.cl("tfvars", "--check")
    assert {each.get("note") for each in empty.log()} >= {"one", "two"}


def test_an_entry_that_only_a_conflicted_list_has_can_be_recorded(team):
    team.cl("tfvars")
    text = (team / TFVARS).read_text()
    (line,) = re.findall(r'.*"thumbprint".*\n', text)
    theirs = line.replace(sha1(1), sha1(9))
    team.write(TFVARS, text.replace(line, f"<<<<<<< HEAD\n{line}=======\n{theirs}>>>>>>> main\n"))
    refusal = team.refuses(1, "tfvars").finds("list-shrinks")
    (hint,) = re.findall("`(echo THUMBPRINT .*?)`", refusal.err)
    team.run("sh", "-c", hint.replace("THUMBPRINT", sha1(9)) + " --yes")
    team.cl("tfvars")
    assert sha1(9) in (team / TFVARS).read_text() and team.emitted() == {sha1(1), sha1(9)}
