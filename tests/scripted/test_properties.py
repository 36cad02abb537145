"""Seeded random histories, through real git."""

import os
import random
import re

import pytest
from harness import entries, sha1, without_last

SEEDS = range(int(os.environ.get("CERTLEDGER_TEST_SEEDS", "4")))


def ids(text):
    return set(re.findall(r"^\[entry\.(\w+)\]", text, re.M))


class Team:
    """Knows, apart from the ledger, what each branch must hold."""

    def __init__(self, repo, seed):
        self.repo = repo
        self.random = random.Random(seed)
        self.held = {"main": ids(repo.ledger)}
        self.facts = {}
        self.branch = "main"

    def switch(self, branch):
        self.repo.git("checkout", "-q", branch)
        self.branch = branch

    def certificates(self, action):
        return {
            self.facts[each][1]
            for each in self.held[self.branch]
            if self.facts.get(each, [""])[0] == action
        }

    def fork(self):
        name = f"branch{len(self.held)}"
        self.repo.git("branch", name)
        self.held[name] = set(self.held[self.branch])
        self.switch(name)
        return name

    def work(self):
        active = sorted(self.certificates("add") - self.certificates("revoke"))
        if active and self.random.random() < 0.4:
            words = ["revoke", self.random.choice(active), "--yes"]
        else:
            words = ["add", "--name", "user", "--thumbprint", sha1(len(self.facts) + 1)]
        for entry in self.repo.cl(*words, "--format", "json").json["entries"]:
            self.facts[entry["id"]] = (entry["action"], entry["thumbprint"])
            self.held[self.branch].add(entry["id"])
        self.repo.commit()

    def mend(self):
        if self.repo.cl("verify", status=None).status != 0:
            self.repo.cl("repair")
        self.repo.git("add", "-A")

    def take(self, other, how, plain):
        words = {
            "merge": ["merge", "--no-commit", "--no-ff"],
            "squash": ["merge", "--squash"],
            "rebase": ["rebase"],
        }[how]
        status = self.repo.run("git", *words, other, status=0 if plain else None).status
        while how == "rebase" and status != 0:
            self.repo.cl("repair")
            self.repo.git("add", "-A")
            status = self.repo.run("git", "rebase", "--continue", status=None).status
        if not plain:
            self.mend()
        self.repo.commit()
        self.held[self.branch] |= self.held[other]
        assert ids(self.repo.ledger) == self.held[self.branch]
        assert self.repo.emitted("--allow-behind") == self.certificates("revoke")


@pytest.mark.parametrize("seed", SEEDS)
def test_plain_merges_and_rebases_need_no_repair(repo, seed):
    team = Team(repo, seed)
    waiting = []
    for _ in range(14):
        team.switch("main")
        if len(waiting) < 2 or team.random.random() < 0.3:
            waiting.append(team.fork())
            for _ in range(team.random.randint(1, 3)):
                team.work()
            continue
        branch = waiting.pop(team.random.randrange(len(waiting)))
        if team.random.random() < 0.5:
            team.switch(branch)
            team.take("main", "rebase", plain=True)
            team.switch("main")
        team.take(branch, team.random.choice(["merge", "squash"]), plain=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_repair_mends_the_rest(repo, seed):
    if seed % 2:
        repo.write(".gitattributes", "")
        repo.commit()
    team = Team(repo, seed)
    for _ in range(3):
        team.fork()
    for _ in range(16):
        here, other = team.random.sample(sorted(team.held), 2)
        team.switch(here)
        team.work()
        if team.random.random() < 0.7:
            team.take(other, team.random.choice(["merge", "squash", "rebase"]), plain=False)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_checkpoint_never_changes_a_verdict(team, seed):
    chance = random.Random(seed)
    checkpoint = team / ".git/certledger/checkpoint"
    other = team.at("other")
    other.cl("init", "--order", "append")
    other.add("dave", 4)
    commits, saved, verdicts = [team.commit()], [b""], set()
    for step in range(20):
        team.git("checkout", "-qf", chance.choice(commits[-4:]))
        place = chance.choice([team, team, other])
        move = (
            chance.choice(["add", "add", "truncate", "edit", "merge", "repair", "gc"])
            if step
            else "add"
        )
        if move == "add":
            place.cl(
                "add", "--no-history", "--name", "x", "--thumbprint", sha1(10 + step), status=None
            )
        elif move == "truncate" and len(entries(place.ledger)) > 2:
            place.ledger = without_last(place.ledger)
        elif move == "edit":
            place.ledger = place.ledger.replace('"x"', '"y"', 1)
        elif move == "merge":
            team.git("merge", "-s", "ours", chance.choice(commits))
        elif move == "repair":
            place.cl("repair", status=None)
        elif move == "gc":
            team.git("gc", "-q")
        commits.append(team.commit())

        old = bytearray(chance.choice(saved))
        if old and chance.random() < 0.4:
            at = chance.randrange(len(old))
            old = chance.choice(
                [
                    old[:at],
                    old[:at] + bytes([old[at] ^ 1]) + old[at + 1 :],
                    old.replace(b"layout 1", b"layout 0"),
                ]
            )
        checkpoint.write_bytes(old)
        cold = place.cl("verify", "--format", "json", "--no-cache", status=None)
        assert checkpoint.read_bytes() == old
        for _ in range(2):
            warm = place.cl("verify", "--format", "json", status=None)
            assert (warm.status, warm.out) == (cold.status, cold.out)
        saved.append(checkpoint.read_bytes())
        verdicts.add(cold.status)
    assert 0 in verdicts and len(set(saved)) > 5


def test_versions_too_large_to_read_quickly_are_judged_the_same(team):
    """Above 1 MiB, old versions are recognised by their hashes."""
    team.ledger = ("#" * 999 + "\n") * 1100 + team.ledger
    team.commit()
    walk = Team(team, 0)
    for number in range(3, 9, 2):
        branch = walk.fork()
        team.add("side", number)
        team.commit()
        walk.switch("main")
        team.add("main", number + 1)
        team.commit()
        team.git("merge", branch)
    team.cl("verify", "--no-cache")
    before = team.ledger
    team.add("lost", 9)
    size = len(team.ledger)
    team.commit()
    # An entry of the same length takes its place, so that only the hash tells the versions apart.
    team.ledger = before
    team.add("twin", 10, "--no-history")
    assert len(team.ledger) == size
    team.add("later", 11, "--no-history")
    team.commit()
    team.refuses(1, "verify", "--no-cache").finds("lost-entry").says("add lost (00090009)")
