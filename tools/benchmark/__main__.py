"""Times certledger beside each peer, and prints the table of docs/performance.md."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from . import crl, deployment, history, plans, urgent
from .signing import Signer, add_body, certificates, thumbprint

Words = list[str | Path]
GIT_LOG: Words = ["git", "log", "--full-history"]
COLD: Words = ["certledger", "verify", "--no-cache"]


@dataclass
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.megabytes:.0f} MB"


def run(directory: Path, command: Words) -> None:
    subprocess.run(command, cwd=directory, check=True, stdout=subprocess.DEVNULL)


def measure(
    directory: Path, command: Words, runs: int, prepare: Callable[[], object] = tuple
) -> Cost:
    """The median wall time, and the largest resident size."""
    costs = []
    for _ in range(runs):
        prepare()
        with tempfile.NamedTemporaryFile("r") as memory:
            start = time.perf_counter()
            run(directory, ["/usr/bin/time", "-f", "%M", "-o", memory.name, *command])
            costs.append(Cost(time.perf_counter() - start, int(memory.read()) * 1024 / 1e6))
    return Cost(statistics.median(c.seconds for c in costs), max(c.megabytes for c in costs))


def row(work: str, ours: Cost, peer: Cost | None = None) -> None:
    beside = f"{peer} | {peer.seconds / ours.seconds:.2f}" if peer else " | "
    print(f"| {work} | {ours} | {beside} |", flush=True)


def load(directory: Path, generate: Callable[[Path], None]) -> Path:
    """Generates a load, unless an earlier run has."""
    done = directory / ".git" / "generated"
    if not done.exists():
        shutil.rmtree(directory, ignore_errors=True)
        print(f"generating {directory.name}", file=sys.stderr)
        generate(directory)
        done.touch()
    return directory


def time_cold(repo: Path, runs: int, peer_runs: int) -> Cost:
    run(repo, ["git", "checkout", "-qf", "main"])
    ours = measure(repo, COLD, runs)
    peer = measure(repo, [*GIT_LOG, "-p", "--", "ledger.toml"], peer_runs)
    row(f"verify --no-cache, {repo.name}", ours, peer)
    return ours


def time_warm(repo: Path, branch: str, when: str) -> None:
    """On `branch`, with the checkpoint that a run on main has left."""
    run(repo, ["git", "checkout", "-qf", "main"])
    checkpoint = repo / ".git" / "certledger" / "checkpoint"
    checkpoint.unlink(missing_ok=True)
    run(repo, ["certledger", "verify"])
    earlier = checkpoint.read_bytes()
    run(repo, ["git", "checkout", "-qf", branch])
    ledger = (repo / "ledger.toml").read_bytes()

    def rewind() -> None:
        checkpoint.write_bytes(earlier)
        (repo / "ledger.toml").write_bytes(ledger)
        (repo / "certledger.auto.tfvars.json").unlink(missing_ok=True)
        os.sync()

    peer = measure(repo, [*GIT_LOG, "--format=%H", "--", "ledger.toml"], 9)
    row(f"tfvars, {when}", measure(repo, ["certledger", "tfvars", "--limit", "0"], 9, rewind), peer)
    add: Words = [
        "certledger",
        "add",
        "--key",
        ".git/key",
        "--name",
        "new",
        "--thumbprint",
        "AB" * 20,
    ]
    row(f"add, {when}", measure(repo, add, 9, rewind), peer)
    rewind()


def time_usual(home: Path) -> None:
    repo = load(home / "usual", lambda directory: history.generate(directory, 20_000))
    time_cold(repo, 9, 5)
    time_warm(repo, "main", "usual, after one run")


def time_deep(home: Path) -> None:
    shape = history.DeepHistory
    time_cold(load(home / "deep", lambda place: history.generate(place, 20_000, shape)), 9, 5)


def time_large(home: Path) -> None:
    repo = load(home / "large", lambda directory: history.generate(directory, 200_000))
    full = time_cold(repo, 3, 1)
    trusted = subprocess.check_output(["git", "rev-parse", "main"], cwd=repo, text=True).strip()
    run(repo, ["git", "checkout", "-qf", "later"])
    trusting = measure(repo, [*COLD, "--trust", trusted], 9)
    row("verify --no-cache --trust, large, 200 later commits", trusting, full)
    time_warm(repo, "later", "large, 200 new commits")


def time_plan(home: Path) -> None:
    repo = load(home / "plan", lambda directory: plans.generate(directory, 40_000_000))
    policy = Path(__file__).with_name("gate.rego")
    peer = measure(repo, ["conftest", "test", "--policy", policy, "plan.json"], 5)
    check: Words = ["certledger", "check-plan", "plan.json"]
    run(repo, check)
    size = f"{(repo / 'plan.json').stat().st_size / 1e6:.0f} MB"
    row(f"check-plan, {size}, after one run", measure(repo, check, 9), peer)
    row(f"check-plan --no-cache, {size}", measure(repo, [*check, "--no-cache"], 9), peer)
    row(f"check-plan --no-ledger, {size}", measure(repo, [*check, "--no-ledger"], 9), peer)


def time_import(home: Path) -> None:
    with tempfile.TemporaryDirectory(dir=home) as name:
        repo = Path(name)
        run(repo, ["git", "init", "-q"])
        signer = Signer()
        signer.save(repo / "key")
        empty = signer.init()[1]
        (repo / "issued").mkdir()
        payloads: Words = []
        for number, (pem, sha1) in enumerate(certificates(1000)):
            (repo / "issued" / f"{number}.pem").write_text(pem)
            (repo / str(number)).write_text(add_body(f"user{number}", sha1))
            payloads.append(str(number))

        def rewind() -> None:
            (repo / "ledger.toml").write_bytes(empty)
            for signature in repo.glob("*.sig"):
                signature.unlink()

        sign: Words = ["ssh-keygen", "-q", "-Y", "sign", "-n", "certledger", "-f", "key", *payloads]
        ours = measure(repo, ["certledger", "import", "issued", "--key", "key", "--yes"], 5, rewind)
        row("import of 1,000 certificates", ours, measure(repo, sign, 5, rewind))


def time_revoke(home: Path) -> None:
    """Ten times the operands, in a ledger ten times as long, should take ten times as long."""
    for count in (2_000, 20_000):
        with tempfile.TemporaryDirectory(dir=home) as name:
            repo = Path(name)
            run(repo, ["git", "init", "-q"])
            signer = Signer()
            head, text = signer.init()
            with (repo / "ledger.toml").open("wb") as out:
                out.write(text)
                for number in range(count):
                    head, text = signer.entry(add_body(f"user{number}", thumbprint(number)), [head])
                    out.write(text)
            operands = [f"user{n}" if n % 2 else thumbprint(n) for n in range(count)]
            revoke: Words = ["certledger", "revoke", "--dry-run", *operands]
            row(f"revoke --dry-run, {count:,} operands and certificates", measure(repo, revoke, 3))


def time_crl(home: Path) -> None:
    for count in crl.SIZES:
        repo = load(home / f"crl-{count}", partial(crl.generate, count=count))
        run(repo, ["certledger", "verify"])
        ours = measure(repo, [*crl.OURS], 5)
        row(f"crl, {count:,} revoked", ours, measure(repo, [*crl.PEER], 5))


def time_limits(home: Path) -> None:
    def generate(directory: Path) -> None:
        plans.generate(directory, 1_000_000_000)
        signer = Signer()
        head, text = signer.init()
        with (directory / "long.toml").open("wb") as out:
            out.write(text)
            for number in range(99_999):
                head, text = signer.entry(add_body(f"user{number}", thumbprint(number)), [head])
                out.write(text)

    repo = load(home / "limits", generate)
    row(
        "verify --no-cache, 100,000 entries",
        measure(repo, ["certledger", "verify", "--no-cache", "--ledger", "long.toml"], 1),
    )
    size = f"{(repo / 'plan.json').stat().st_size / 1e6:,.0f} MB"
    row(f"check-plan, {size}", measure(repo, ["certledger", "check-plan", "plan.json"], 1))


def main() -> None:
    home = Path(sys.argv[1])
    home.mkdir(parents=True, exist_ok=True)
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    for role in ("AUTHOR", "COMMITTER"):
        os.environ.update({f"GIT_{role}_NAME": "Bench", f"GIT_{role}_EMAIL": "bench@example.com"})
    parts: dict[str, Callable[[], None]] = {
        "usual": lambda: time_usual(home),
        "deep": lambda: time_deep(home),
        "large": lambda: time_large(home),
        "plan": lambda: time_plan(home),
        "terraform": lambda: deployment.time_deployment(home, users=60, runs=7),
        "terraform-large": lambda: deployment.time_deployment(home, users=600, runs=1),
        "import": lambda: time_import(home),
        "revoke": lambda: time_revoke(home),
        "urgent": lambda: urgent.time_urgent_revocation(home),
        "crl": lambda: time_crl(home),
        "limits": lambda: time_limits(home),
    }
    chosen = sys.argv[2:] or list(parts)
    if not set(chosen) <= set(parts):
        sys.exit(f"choose from: {' '.join(parts)}")
    print("| Work | certledger | Peer | Times faster |\n|---|---|---|---|")
    for name in chosen:
        parts[name]()


main()
