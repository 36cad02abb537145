"""order = "id": branches that change the ledger merge on a forge, which ignores merge=union."""

import itertools
import re

import pytest
from harness import TFVARS, entries, sha1

BY_ID = 'order = "id"\n'


def ids(text):
    return re.findall(r"^\[entry\.(\w+)\]", text, re.MULTILINE)


def fill(place, count):
    rows = "".join(f"user{number},{sha1(number)}\n" for number in range(1, count))
    place.cl("import", "--yes", place.write("../users.csv", "name,thumbprint\n" + rows))


def branch(place, name, change):
    place.git("checkout", "-q", "-b", name, "main")
    change()
    place.commit(name)


@pytest.mark.parametrize("switched", [False, True], ids=["from the start", "switched"])
def test_nine_in_ten_pairs_of_branches_merge_on_a_forge(repo, switched):
    if switched:
        fill(repo, 100)
    repo.write(".certledger.toml", BY_ID)
    if not switched:
        fill(repo, 100)
        assert ids(repo.ledger) == sorted(ids(repo.ledger))
    assert len(ids(repo.ledger)) == 100
    repo.commit()
    names = [f"user{number}" for number in range(1, 33)]
    for name in names:
        branch(repo, name, lambda name=name: repo.revoke(name))
        assert repo.git("diff", "--numstat", "main").split()[1:] == ["0", "ledger.toml"]
        assert repo.ledger.startswith("# A certledger ledger.")
    repo.git("checkout", "-q", "main")
    forge = repo.clone("forge.git", "--bare")
    pairs = list(itertools.combinations(names, 2))
    merges = {pair: forge.run("git", "merge-tree", *pair, status=None) for pair in pairs}
    clean = {pair: merge.out.strip() for pair, merge in merges.items() if merge.status == 0}
    assert len(clean) * 10 >= len(pairs) * 9

    (first, second), tree = next(iter(clean.items()))
    merged = forge.git("commit-tree", tree, "-p", first, "-p", second, "-m", "Merge")
    forge.git("update-ref", "refs/heads/merged", merged)
    clone = forge.clone("merged", "-b", "merged")
    assert clone.emitted() == {sha1(int(name[4:])) for name in (first, second)}


def test_a_new_ledger_is_kept_by_id_with_no_setting(empty):
    empty.cl("init")
    fill(empty, 20)
    empty.commit()
    whole = empty.ledger
    assert ids(whole) == sorted(ids(whole))
    empty.ledger = whole.replace(entries(whole)[7], "")
    empty.cl("repair")
    assert empty.ledger == whole
    empty.add("carol", 30, "--order", "append")
    assert empty.ledger.startswith(whole)


def test_an_older_ledger_is_appended_to_and_then_a_forge_conflicts(team):
    before = team.ledger
    branch(team, "one", lambda: team.add("carol", 3))
    branch(team, "two", lambda: team.add("dan", 4))
    assert team.ledger.startswith(before)
    team.clone("forge.git", "--bare").run("git", "merge-tree", "one", "two", status=1)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text.rstrip("\n"),
        lambda text: text + "\n# The end.",
        lambda text: "\ufeff" + text.split("\n", 2)[2],
    ],
    ids=["crlf", "bom and no last line end", "last comment", "bom and no heading"],
)
def test_the_text_that_is_there_stays(repo, save):
    repo.ledger = before = save(repo.ledger)
    fill(repo.using(CERTLEDGER_ORDER="id"), 40)
    after = repo.ledger
    assert ids(after.lstrip("\ufeff")) == sorted(ids(after.lstrip("\ufeff")))
    assert after.startswith("\ufeff") == before.startswith("\ufeff")
    lines = iter(after.lstrip("\ufeff").splitlines())
    assert all(line in lines for line in before.lstrip("\ufeff").splitlines())
    assert after.count("\r") == (after.count("\n") if "\r" in before else 0)
    assert len(repo.listed()) == 39


def conflict(place, *flags):
    """Two branches revoke so many that the ledger and the list conflict, as they would on a forge."""
    for name in (".gitignore", ".gitattributes"):
        (place / name).unlink()
    place.write(".certledger.toml", BY_ID)
    fill(place, 4)
    place.cl("tfvars", *flags)
    place.commit()
    for name, numbers in (("one", range(10, 30)), ("two", range(30, 50))):
        rows = "".join(f"user{number},{sha1(number)},revoked\n" for number in numbers)
        table = place.write("../gone.csv", "name,thumbprint,status\n" + rows)
        branch(
            place,
            name,
            lambda table=table: (place.cl("import", "--yes", table), place.cl("tfvars", *flags)),
        )
    place.run("git", "-c", "merge.conflictStyle=diff3", "merge", "one", status=1)
    assert "<<<<<<<" in place.ledger


@pytest.mark.parametrize(
    "name, flags",
    [
        (TFVARS, []),
        (TFVARS, ["--shape", "module"]),
        ("vpn.auto.tfvars", ["-o", "vpn.auto.tfvars", "--shape", "map", "--variable", "gone"]),
    ],
    ids=["list", "module", "hcl"],
)
def test_repair_keeps_the_order_and_mends_the_list(repo, name, flags):
    conflict(repo, *flags)
    assert "<<<<<<<" in (repo / name).read_text()
    before = repo.files()
    repo.cl("repair", "--dry-run")
    assert repo.files() == before
    repo.cl("repair").says(name)
    assert ids(repo.ledger) == sorted(ids(repo.ledger))
    repo.cl("tfvars", "--check", *flags)
    assert repo.emitted() == {sha1(number) for number in range(10, 50)}
    repo.commit("Merge")
    for parent in ("HEAD^1", "HEAD^2"):
        numbers = repo.git("diff", "--minimal", "--numstat", parent, "--", "ledger.toml")
        assert numbers.split()[1] == "0"


def test_repair_leaves_other_conflicts_alone(team):
    text = '<<<<<<< ours\nregion = "a"\n=======\nregion = "b"\n>>>>>>> theirs\n'
    team.write("terraform.tfvars", text)
    team.write(TFVARS, text)
    team.cl("repair").finds("conflicted-list").says("delete it")
    assert (team / "terraform.tfvars").read_text() == (team / TFVARS).read_text() == text
    (team / TFVARS).unlink()
    team.cl("tfvars")


def test_a_lost_entry_goes_back_to_its_place(repo):
    repo.write(".certledger.toml", BY_ID)
    fill(repo, 20)
    repo.commit()
    whole = repo.ledger
    parts = entries(whole)
    repo.ledger = "".join(parts[:5] + parts[6:12] + parts[13:])
    repo.cl("repair")
    assert repo.ledger == whole
