"""Writers that are killed, raced or failed, and inputs past the limits."""

import gzip
import os
import random
import resource
import signal
import subprocess
import time

import pytest
from harness import SANITIZED, sha1

ADD = ["certledger", "add", "--no-cache", "--name", "new", "--thumbprint", sha1(9)]


def inject(place, rule, status):
    # LeakSanitizer cannot work under a tracer.
    traced = place.using(ASAN_OPTIONS="detect_leaks=0:exitcode=99")
    return traced.run(
        "strace", "-qq", "-o", os.devnull, "-e", f"inject={rule}", *ADD, status=status
    )


def test_a_full_disk(team, world):
    """A real one: a small file system that only this command sees."""
    unshare = ["unshare", "--mount", "--map-root-user"]
    if (
        world.run(
            *unshare, "mount", "-t", "tmpfs", "none", world.at("disk").path, status=None
        ).status
        != 0
    ):
        pytest.skip("this user cannot mount a private file system")
    script = f"""mount -t tmpfs -o size=2m none disk && cp -a infra disk && cd disk/infra || exit 9
        cat /dev/zero > ../filler 2>/dev/null
        {" ".join(ADD)}
        status=$?
        git status --porcelain --ignored
        exit $status"""
    assert (
        world.run(*unshare, "sh", "-c", script, status=3).says("No space left", "ledger.toml").out
        == ""
    )


@pytest.mark.parametrize("step", ["fchmod", "fsync", "/^rename"])
def test_each_later_step_of_the_write_fails(team, step):
    before = team.files()
    inject(team, f"{step}:error=ENOSPC:when=1", 3).finds("write-failed").says(
        "No space left", "ledger.toml", "hint:"
    )
    assert team.files() == before
    inject(team, f"{step}:signal=KILL:when=1", -signal.SIGKILL)
    assert team.ledger == before[team / "ledger.toml"].decode()
    team.run(*ADD)
    assert team.files().keys() == before.keys()


def test_a_directory_that_cannot_be_flushed_is_not_acknowledged(team):
    assert "Added" not in inject(team, "fsync:error=EIO:when=2", 3).says("may not survive").out
    assert sha1(9) in team.listed()


def test_a_file_size_limit(team):
    before = team.files()
    size = len(team.ledger) + 100
    team.run(
        *ADD, status=3, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    ).finds("write-failed").says("too large")
    assert team.files() == before


def test_killed_at_random_moments(team):
    chance = random.Random(1)
    start = time.monotonic()
    team.add("first", 10)
    duration, acknowledged = time.monotonic() - start, {sha1(10)}
    for number in range(11, 41):
        before = team.ledger
        writer = team.start("certledger", "add", "--name", "x", "--thumbprint", sha1(number))
        time.sleep(chance.uniform(0, 1.3 * duration))
        writer.kill()
        if writer.wait() == 0:
            acknowledged.add(sha1(number))
        assert team.ledger.startswith(before)
        assert acknowledged <= team.listed().keys()
    team.add("last", 99)
    assert not list(team.path.glob(".ledger*"))


def test_32_racing_writers_all_land(repo):
    writers = [
        repo.start("certledger", "add", "--name", "x", "--thumbprint", sha1(n))
        for n in range(1, 33)
    ]
    assert [writer.wait() for writer in writers] == [0] * 32
    assert repo.listed().keys() == {sha1(n) for n in range(1, 33)}


def test_a_change_during_signing_is_not_overwritten(team, world):
    program = world.write(
        "signer", f'#!/bin/sh\necho "# edited" >> {team / "ledger.toml"}\nexec ssh-keygen "$@"\n'
    )
    program.chmod(0o755)
    team.git("config", "user.signingKey", "~/.ssh/id_ed25519")
    team.git("config", "gpg.ssh.program", program)
    team.run(*ADD, status=3).says("changed by something else")
    assert team.ledger.endswith("# edited\n")


def test_modes_and_links_survive(team):
    real = team.at("vault") / "vpn.toml"
    (team / "ledger.toml").rename(real)
    (team / "ledger.toml").symlink_to("vault/vpn.toml")
    real.chmod(0o640)
    team.revoke("bob")
    assert (team / "ledger.toml").is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert team.emitted() == {sha1(1), sha1(2)}


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
def test_output_that_does_not_arrive(team, redirection):
    team.run("sh", "-c", f"certledger tfvars -o - {redirection}", status=3).finds(
        "write-failed"
    ).says("standard output")
    team.run("sh", "-c", f"certledger revoke bob --yes {redirection}")
    assert sha1(2) in team.emitted()


def test_a_reader_that_leaves_early(team):
    reader, writer = os.pipe()
    os.close(reader)
    assert team.start(*ADD, stdout=writer).wait() == 0
    listing = team.start("certledger", "list", stdout=writer, stderr=subprocess.PIPE)
    assert (listing.communicate()[1], listing.returncode) == (b"", 3)
    os.close(writer)
    assert sha1(9) in team.listed()


def capped(place, megabytes, script, status=2):
    # ASan reserves terabytes of address space, so there the cap is on what is resident.
    if SANITIZED:
        return place.using(ASAN_OPTIONS=f"exitcode=99:hard_rss_limit_mb={megabytes + 400}").run(
            "sh", "-c", script, status=status
        )
    return place.run("sh", "-c", f"ulimit -v {megabytes * 1024}; {script}", status=status)


@pytest.mark.parametrize(
    ("megabytes", "command"),
    [(500, "add -"), (500, "verify --no-history --ledger /dev/zero"), (1900, "check-plan -")],
)
def test_endless_input(team, megabytes, command):
    capped(team, megabytes, f"certledger {command} < /dev/zero").says("over the limit")


def test_a_huge_file_is_refused_unread(team):
    with (team / "ledger.toml").open("ab") as ledger:
        ledger.truncate(2**33)
    capped(team, 200, "certledger verify").says("256 MiB")
    capped(team, 200, "certledger check-plan ledger.toml").says("1536 MiB")


def test_a_gzip_bomb(team):
    team.write("bomb.gz", gzip.compress(bytes(2**26), 1) * 40)
    capped(team, 200, "certledger sync bomb.gz").says("decompresses")


def test_deep_json(team):
    team.refuses(2, "check-plan", "-", stdin="[" * 5000 + "]" * 5000).says("nesting")


EXCESSES = {
    "line": lambda: "a" + ".a" * 40000 + " = 1\n",
    "dots": lambda: "a" + ".a" * 9000 + " = 1\n",
    "brackets": lambda: "a = " + "[\n" * 100000,
    "entries": lambda: "[entry.a]\n" * 250001,
}


@pytest.mark.parametrize("excess", EXCESSES)
def test_a_version_past_the_limits_blocks_nothing_for_good(team, excess):
    team.ledger += EXCESSES[excess]()
    capped(team, 500, "certledger verify", status=1).finds("too-large")
    team.commit()
    team.cl("repair")
    team.commit()
    assert team.emitted("--no-cache") == {sha1(1)}


def test_an_old_version_past_the_size_limit(team):
    good = team.ledger
    with (team / "ledger.toml").open("ab") as ledger:
        ledger.truncate(2**28 + 1)
    team.using(
        GIT_CONFIG_COUNT=1, GIT_CONFIG_KEY_0="core.compression", GIT_CONFIG_VALUE_0=1
    ).commit()
    team.refuses(2, "repair").says("move it away")
    (team / "ledger.toml").unlink()
    team.cl("repair")
    assert team.ledger.endswith(good[good.index("\n[entry.") :])
    team.commit()
    capped(team, 300, "certledger verify --no-cache", status=0).finds("unread-version")
