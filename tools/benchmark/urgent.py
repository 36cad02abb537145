"""Times `certledger revoke --now` against one `az account get-access-token`, which it must run.

With certledger on the PATH, it also runs alone:

    PYTHONPATH=tools /usr/bin/python3 -B -m benchmark.urgent
"""

import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from .signing import Signer, add_body, digest, revoke_body, thumbprint

ROOT = Path(__file__).resolve().parents[2]
USERS = 1000
REVOKED = 200
RUNS = 9
GATEWAY = (
    "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/vpn"
    "/providers/Microsoft.Network/virtualNetworkGateways/vpn"
)


def run(*words: str | Path) -> None:
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{words} failed:\n{done.stderr}")


def make_ledger() -> None:
    signer = Signer()
    head, text = signer.init()
    bodies = [add_body(f"user{n}", thumbprint(n)) for n in range(USERS)]
    bodies += [revoke_body(f"user{n}", thumbprint(n)) for n in range(REVOKED)]
    for body in bodies:
        head, entry = signer.entry(body, [head])
        text += entry
    Path("ledger.toml").write_bytes(text)
    Path(".certledger.toml").write_text(f'gateway-id = ["{GATEWAY}"]\n')
    run("git", "init", "-q")
    run("git", "config", "user.name", "admin")
    run("git", "config", "user.email", "admin@example.com")
    signer.save(Path(".git/key"))
    run("git", "add", "-A")
    run("git", "commit", "-qm", "Start")


def time_of(*words: str) -> tuple[float, float]:
    start = time.perf_counter()
    run(*words)
    return start, time.perf_counter()


def revoke_and_time(azure: Any) -> None:
    """Runs where az is logged in to that mock."""
    root = Path("root.pem").resolve()
    Path("infra").mkdir()
    os.chdir("infra")
    make_ledger()
    key_id = "subjectKeyIdentifier=" + digest("ca")[:40]
    request = "req -x509 -newkey ed25519 -nodes -keyout ../root.key -addext"
    run("openssl", *request.split(), key_id, "-subj", "/CN=VPN Root", "-out", root)
    data = "".join(root.read_text().splitlines()[1:-1])
    roots = [{"name": "root", "properties": {"publicCertData": data}}]
    azure.store(
        GATEWAY, {"properties": {"vpnClientConfiguration": {"vpnClientRootCertificates": roots}}}
    )
    run("certledger", "enforce", "--key", ".git/key")
    run("git", "commit", "-qam", "Enforce")

    tokens, disconnections, wholes = [], [], []
    for number in range(REVOKED, REVOKED + RUNS):
        start, end = time_of("az", "account", "get-access-token")
        tokens.append(end - start)
        azure.connect(f"user{number}")
        flags = "--now --yes --commit --key .git/key"
        start, end = time_of("certledger", "revoke", f"user{number}", *flags.split())
        if azure.connected() or len(azure.revoked()) != number + 1:
            sys.exit(f"user{number} was not both refused and disconnected")
        disconnections.append(azure.actions.last_disconnection - start)
        wholes.append(end - start)
    token, whole = statistics.median(tokens), statistics.median(wholes)
    disconnection = statistics.median(disconnections)
    print(
        f"| revoke --now --commit, {USERS:,} users, {REVOKED} revoked "
        f"| {disconnection:.2f} s to the disconnection, {whole:.2f} s in all "
        f"| az account get-access-token, {token:.2f} s | {disconnection / token:.1f} times |",
        flush=True,
    )


def time_on_the_mock(directory: Path) -> None:
    sys.path.append(str(ROOT / "tests" / "scripted"))
    mock = importlib.import_module("azure_api")
    os.chdir(directory)
    with mock.AzureApi(directory) as azure:
        azure.answer_at_once()
        os.environ |= azure.az_environment(directory / "az")
        # az makes its own index of commands and its own login, so it is as slow as a user's.
        (directory / "az" / "commandIndex.json").unlink()
        run(*mock.AZ_LOGIN)
        revoke_and_time(azure)


def time_urgent_revocation(home: Path) -> None:
    """In a process of its own, since it changes the directory and the environment."""
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tools"), "TMPDIR": str(home)}
    subprocess.run([sys.executable, "-B", "-m", __name__], env=environment, check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_on_the_mock(Path(scratch))
