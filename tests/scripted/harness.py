"""Runs the real binary in throwaway repositories, with none of the user's settings."""

import json
import os
import pty
import re
import select
import subprocess
import termios
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests" / "data"
BUILD = Path(os.environ.get("CERTLEDGER_BUILD", ROOT / "build"))
# tools/test points this at the unpacked portable archive.
BIN = Path(os.environ.get("CERTLEDGER_TEST_BIN", BUILD))
TOOLS = ROOT / ".cache" / "conda" / "terraform"
TERRAGRUNT = ROOT / ".cache" / "conda" / "terragrunt"
SANITIZED = b"__asan_init" in (BUILD / "certledger").read_bytes()
TFVARS = "certledger.auto.tfvars.json"


def conda_tool(name, environment=TOOLS):
    path = environment / "bin" / name
    if not path.exists():
        assert os.environ.get("CI") != "true", f"{name} is missing, and CI never skips"
        pytest.skip(f"{name} is MISSING: install micromamba and run tools/test")
    return path


def sha1(number):
    """A made-up thumbprint."""
    return f"{number:04X}" * 10


class Result:
    def __init__(self, done):
        self.status = done.returncode
        self.raw = done.stdout
        self.out = done.stdout.decode(errors="replace")
        self.err = done.stderr.decode(errors="replace")
        self.text = self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)

    def codes(self, severity="error"):
        return {f["code"] for f in self.json["findings"] if f["severity"] == severity}

    def finds(self, *codes):
        """The text has a finding with each code. Use `says` only where the words are the point."""
        # git prefixes and pads what a remote's hook prints.
        heading = r"(?m)^(?:remote: )?(?:error|warning): .* \[([a-z0-9-]+)\] *$"
        shown = re.findall(heading, self.text)
        assert set(codes) <= set(shown), self.text
        return self

    def says(self, *parts):
        for part in parts:
            assert part in self.text, self.text
        return self


class Place:
    """A directory to run things in, and the environment that they get."""

    def __init__(self, path, env):
        self.path = Path(path)
        self.env = env

    def __truediv__(self, name):
        return self.path / name

    def at(self, name):
        (self / name).mkdir(parents=True, exist_ok=True)
        return Place((self / name).resolve(), self.env)

    def using(self, **env):
        return Place(self.path, self.env | {name: str(value) for name, value in env.items()})

    def run(self, *words, status=0, stdin=b"", **options):
        done = subprocess.run(
            [word if isinstance(word, bytes) else str(word) for word in words],
            cwd=self.path,
            env=self.env,
            capture_output=True,
            start_new_session=True,
            timeout=300,
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            **options,
        )
        result = Result(done)
        assert status is None or result.status == status, f"{words}: {result.status}\n{result.text}"
        return result

    def start(self, *words, **options):
        options = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.DEVNULL,
        } | options
        return subprocess.Popen(
            [str(word) for word in words],
            cwd=self.path,
            env=self.env,
            start_new_session=True,
            **options,
        )

    def cl(self, *words, **options):
        result = self.run("certledger", *words, **options)
        assert result.status in (0, 1, 2, 3), result.text
        assert "PRIVATE KEY" not in result.text and "internal error" not in result.text, result.text
        return result

    def refuses(self, status, *words, **options):
        """The command fails, names a way out, and changes no file."""
        before = self.files()
        result = self.cl(*words, status=status, **options).says("hint: ")
        assert self.files() == before
        return result

    def files(self):
        paths = (
            path for path in self.path.rglob("*") if not {".git", ".terraform"} & set(path.parts)
        )
        return {path: path.read_bytes() for path in paths if path.is_file()}

    def git(self, *words, **options):
        return self.run("git", *words, **options).out.strip()

    def commit(self, message="Change", *flags):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message, *flags)
        return self.git("rev-parse", "HEAD")

    def clone(self, name, *flags):
        self.git("clone", "-q", *flags, f"file://{self.path}", self.path.parent / name)
        return Place(self.path.parent / name, self.env)

    def write(self, name, content):
        (self / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self / name

    @property
    def ledger(self):
        return (self / "ledger.toml").read_bytes().decode()

    @ledger.setter
    def ledger(self, text):
        self.write("ledger.toml", text)

    def add(self, name, number, *flags):
        return self.cl("add", "--name", name, "--thumbprint", sha1(number), *flags)

    def revoke(self, *words):
        return self.cl("revoke", *words, "--yes")

    def emitted(self, *flags):
        return set(
            self.cl("tfvars", "-o", "-", "--shape", "thumbprints", *flags).json[
                "revoked_certificates"
            ]
        )

    def listed(self, *flags):
        return {
            item["thumbprint"]: item for item in self.cl("list", "--format", "json", *flags).json
        }

    def log(self, *words):
        return self.cl("log", "--format", "json", *words).json

    def ledger_id(self):
        return self.cl("verify", "--format", "json").json["ledger_id"]

    def errors(self, *words):
        """The error codes of a report that fails."""
        return self.cl(*(words or ["verify"]), "--format", "json", status=1).codes()

    def key(self, name, kind="ed25519", *flags, passphrase=""):
        path = Path(self.env["HOME"]) / name
        self.run("ssh-keygen", "-q", "-t", kind, "-N", passphrase, "-f", path, *flags)
        return path

    def admit(self, name, role="writer"):
        key = self.key(name)
        self.cl("signer", "add", name, f"{key}.pub", "--role", role)
        return key

    def on_terminal(self, words, *exchanges):
        """Runs on a pseudo-terminal, typing each answer after its prompt. Returns status and screen."""
        master, slave = pty.openpty()
        # A background job ignores Ctrl-C, and would pass that on.
        command = ["env", "--default-signal", "setsid", "--ctty", *map(str, words)]
        process = subprocess.Popen(
            command, cwd=self.path, env=self.env, stdin=slave, stdout=slave, stderr=slave
        )
        screen, pending, seen = b"", list(exchanges), 0
        deadline = time.monotonic() + 120
        try:
            while time.monotonic() < deadline:
                if select.select([master], [], [], 0.05)[0]:
                    screen += os.read(master, 65536)
                elif process.poll() is not None:
                    break
                if pending and pending[0][0].encode() in screen[seen:]:
                    seen = len(screen)
                    os.write(master, pending.pop(0)[1].encode())
            self.terminal_settings = termios.tcgetattr(slave)
        finally:
            process.kill()
            os.close(master)
            os.close(slave)
        assert not pending, screen
        return process.wait(), screen.decode()


def entries(text):
    """A ledger's text before its first entry, and then each entry's."""
    first, *rest = text.split("\n[entry.")
    return [first, *("\n[entry." + each for each in rest)]


def without_last(text, count=1):
    return "".join(entries(text)[:-count])
