"""Signing with the keys that people have."""

import contextlib
import signal
import termios
import time
from pathlib import Path

import pytest
from harness import BUILD, sha1


def signs_and_verifies(place, *flags):
    place.cl("init", *flags)
    place.add("alice", 1, *flags)
    place.revoke("alice", *flags)
    assert place.using(HOME="/nonexistent").emitted() == {sha1(1)}


@pytest.mark.parametrize(
    "kind",
    [
        ["ed25519"],
        ["ecdsa", "-b", "256"],
        ["ecdsa", "-b", "384"],
        ["ecdsa", "-b", "521"],
        ["rsa", "-b", "2048"],
        ["ecdsa", "-m", "PEM"],
    ],
)
def test_openssh_keys(empty, kind):
    signs_and_verifies(empty, "--key", empty.key("my key; $(x)", *kind))


@pytest.mark.parametrize("kind", ["ed25519-sk", "ecdsa-sk"])
def test_security_keys(empty, kind):
    """The real ssh-keygen, with a software authenticator standing in for the hardware."""
    place = empty.using(SSH_SK_PROVIDER=BUILD / "tests" / "libsoft-authenticator.so")
    signs_and_verifies(place, "--key", place.key("token", kind))
    assert 'key = "sk-' in place.ledger


@pytest.mark.parametrize(
    "algorithm",
    [
        ["ed25519"],
        ["rsa"],
        *(["ec", "-pkeyopt", f"ec_paramgen_curve:P-{n}"] for n in (256, 384, 521)),
    ],
)
def test_pkcs8_keys(empty, world, algorithm):
    world.run(
        "openssl",
        "genpkey",
        "-algorithm",
        *algorithm,
        "-aes256",
        "-pass",
        "pass:word",
        "-out",
        "key.pem",
    )
    flags = ["--key", world / "key.pem"]
    empty.refuses(2, "init", *flags).says("CERTLEDGER_KEY_PASSWORD")
    empty.using(CERTLEDGER_KEY_PASSWORD="wrong").refuses(2, "init", *flags).says("passphrase")
    place = empty.using(CERTLEDGER_KEY_PASSWORD="word")
    signs_and_verifies(place, *flags)
    assert place.cl("signer", "list", "--mine", *flags).out.strip() in place.ledger


def test_one_passphrase_prompt_for_a_whole_command(repo, ca):
    key = repo.key("locked", passphrase="open sesame")
    repo.cl("signer", "add", "locked", f"{key}.pub")
    words = ["certledger", "add", "--key", key, *(ca.issue(name) for name in "abc")]
    status, screen = repo.on_terminal(words, ("passphrase", "open sesame\n"))
    assert (status, screen.count("passphrase"), len(repo.listed())) == (0, 1, 3)
    repo.refuses(2, "revoke", "a", "--yes", "--key", key).says("did not sign")


@pytest.mark.parametrize("form", [[], ["-m", "PKCS8"]])
def test_interrupting_a_passphrase_prompt(repo, form):
    key = repo.key("locked", "ecdsa", *form, passphrase="open sesame")
    repo.cl("signer", "add", "locked", f"{key}.pub")
    before = repo.files()
    words = ["certledger", "add", "--key", key, "--name", "a", "--thumbprint", sha1(1)]
    assert repo.on_terminal(words, ("assphrase", "\x03"))[0] == -signal.SIGINT
    assert repo.terminal_settings[3] & termios.ECHO
    assert repo.files() == before and not list(Path(repo.env["TMPDIR"]).iterdir())
    repo.add("a", 1)


@contextlib.contextmanager
def agent(place):
    socket = place / "../agent"
    process = place.start("ssh-agent", "-D", "-a", "../agent")
    try:
        while not socket.exists() and process.poll() is None:
            time.sleep(0.01)
        yield place.using(SSH_AUTH_SOCK=socket.resolve())
    finally:
        process.terminate()
        process.wait()


def test_an_agent_signs(empty):
    key = empty.key("only-in-agent")
    with agent(empty) as place:
        place.run("ssh-add", key)
        key.unlink()
        place.cl("init", "--key", f"{key}.pub")
        place.add("found-in-agent", 1)
        place.git("config", "gpg.format", "ssh")
        place.git(
            "config", "user.signingKey", "key::" + key.with_suffix(".pub").read_text().strip()
        )
        place.add("literal", 2)
    empty.refuses(2, "revoke", "literal", "--yes").says("ssh-add")


def test_gits_key_and_program_are_used(empty, world):
    key = empty.key("for-git")
    program = world.write(
        "signer", '#!/bin/sh\necho called >> "$HOME/calls"\nexec ssh-keygen "$@"\n'
    )
    program.chmod(0o755)
    for name, value in (
        ("gpg.format", "ssh"),
        ("user.signingKey", "~/for-git"),
        ("gpg.ssh.program", program),
    ):
        empty.git("config", name, value)
    empty.cl("init")
    assert key.with_suffix(".pub").read_text().split()[1] in empty.ledger
    assert (key.parent / "calls").read_text() == "called\n"
    program.write_text("#!/bin/sh\nexec ssh-keygen -Y sign -n certledger -f ~/.ssh/id_ed25519 0\n")
    empty.refuses(1, "add", "--name", "a", "--thumbprint", sha1(1)).finds("bad-signature")


def test_the_admitted_key_is_chosen(empty):
    empty.cl("init", "--key", empty.key(".ssh/id_ecdsa", "ecdsa"))
    empty.add("alice", 1)
    empty.refuses(1, "revoke", "alice", "--yes", "--key", "~/.ssh/id_ed25519").finds(
        "unknown-signer"
    ).says("signer add")


def test_no_key(world):
    world.at("new").refuses(2, "init").says("ssh-keygen -t ed25519")
    world.at("new").refuses(2, "init", "--key", world.key("small", "rsa", "-b", "1024")).says(
        "2048"
    )


def test_a_private_key_in_the_wrong_place_is_never_shown(repo):
    key = repo.key("secret")
    middle = key.read_text().splitlines()[3]
    for result in (
        repo.using(CERTLEDGER_KEY=key.read_text()).refuses(
            2, "add", "--name", "a", "--thumbprint", sha1(1)
        ),
        repo.refuses(2, "signer", "add", "me", key),
        repo.refuses(2, "import", key),
        repo.refuses(2, "check-plan", key),
        repo.refuses(1, "verify", "--no-history", "--ledger", key),
    ):
        assert middle not in result.text
