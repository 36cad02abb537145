"""Times `certledger apply` beside `terraform apply` on the same configuration without certledger."""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .signing import Signer

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".cache" / "conda" / "terraform"
EXAMPLE = ROOT / "examples" / "azure-vpn"
OURS = "certledger apply --yes --commit --key .git/key"
PEER = "terraform apply -auto-approve -no-color"
# The least that any gate must run, if what it judges is to be what is applied.
STEPS = "terraform plan -out=plan && terraform show -json plan && terraform apply -no-color plan"
# The blocks of the example's gateway that are there for certledger.
WIRING = re.compile(r'\n( +)(?:dynamic "revoked_certificate"|lifecycle) \{.*?\n\1\}\n', re.DOTALL)
GATEWAY_UPDATE = re.compile(r"gateway\.vpn: (Modifying|Modifications complete)")


def run(directory: Path, command: str) -> tuple[float, float]:
    """Seconds, and lines printed. The wait for the gateway's update is Azure's, and is left out."""
    start = time.perf_counter()
    lines, marks = [], []
    with subprocess.Popen(
        command,
        shell=True,
        cwd=directory,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        for line in process.stdout or ():
            lines.append(line)
            if GATEWAY_UPDATE.search(line):
                marks.append(time.perf_counter())
    wall = time.perf_counter() - start
    if process.returncode != 0:
        sys.exit(f"{command} failed:\n{''.join(lines[-40:])}")
    return wall - (marks[-1] - marks[0] if marks else 0), len(lines)


def set_users(directory: Path, users: dict[str, int]) -> None:
    (directory / "terraform.tfvars.json").write_text(json.dumps({"users": users}))


def issue(directory: Path, users: dict[str, int]) -> None:
    """Leaves a state with only the certificates, unless an earlier run has."""
    if (directory / "issued").exists():
        return
    print(f"generating {directory.name}", file=sys.stderr)
    directory.mkdir(exist_ok=True)
    shutil.copy(EXAMPLE / "certificates.tf", directory)
    set_users(directory, users)
    run(directory, f"terraform init && {PEER} && touch issued")


def configure(directory: Path, issued: Path) -> Path:
    """The example without its network, and with a gateway of its own on the mock."""
    shutil.copytree(EXAMPLE, directory)
    for file in (issued / "terraform.tfstate", issued / "terraform.tfvars.json"):
        shutil.copy(file, directory)
    shutil.copy("mock_override.tf", directory)
    (directory / "main.tf").write_text((EXAMPLE / "main.tf").read_text().split('resource "')[0])
    return directory


def deploy_unwired(name: str, issued: Path) -> Path:
    unwired = configure(Path(name), issued)
    (unwired / "revocations.tf").unlink()
    gateway = WIRING.sub("", (EXAMPLE / "gateway.tf").read_text())
    (unwired / "gateway.tf").write_text(re.sub(r"(\bname +=).*", rf'\1 "{name}"', gateway, count=1))
    run(unwired, f"terraform init && {PEER}")
    return unwired


def deploy_wired(issued: Path) -> Path:
    wired = configure(Path("wired"), issued)
    run(wired, "mkdir -p revocations && certledger scaffold module > revocations/main.tf")
    run(wired, "git init -qb main")
    Signer().save(wired / ".git/key")
    run(wired, "terraform init && certledger init --key .git/key")
    run(wired, "certledger sync terraform.tfstate --yes --key .git/key")
    run(wired, "git add -A && git commit -qm Start && git clone -q --bare . ../remote.git")
    run(wired, "git remote add origin ../remote.git && git push -qu origin main")
    run(wired, OURS)
    return wired


def compare(home: Path, count: int, runs: int) -> None:
    """Runs in a directory that has the mock's settings."""
    users = {f"user{number}": 1 for number in range(count)}
    issued = home / f"issued-{count}"
    issue(issued, users)
    sides = {
        deploy_wired(issued): OURS,
        deploy_unwired("peer", issued): PEER,
        deploy_unwired("steps", issued): STEPS,
    }
    costs: dict[str, list[list[tuple[float, float]]]] = {}
    # They take turns, so that a change in the machine's load falls on all.
    for turn in range(runs):
        renewed = users | {f"user{turn}": 2}
        steps = {"joins": users | {f"new{turn}": 1}, "leaves": users, "renews": renewed}
        for work, changed in steps.items():
            for directory in sides:
                set_users(directory, changed)
            costs.setdefault(work, []).append([run(*side) for side in sides.items()])
        users = renewed
    for work, turns in costs.items():
        ours, peer, steps_alone = (
            [statistics.median(each) for each in zip(*side, strict=True)]
            for side in zip(*turns, strict=True)
        )
        print(
            f"| apply, {count} users, one {work} | {ours[0]:.1f} s "
            f"| the three steps {steps_alone[0]:.1f} s, terraform apply {peer[0]:.1f} s "
            f"| {ours[0] / steps_alone[0]:.2f} times as long, {ours[1] - peer[1]:.0f} lines more |",
            flush=True,
        )


def time_deployment(home: Path, users: int, runs: int) -> None:
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("TF_", "ARM_"))
    } | {
        "PATH": f"{TOOLS / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT / "tools"),
        "TF_CLI_ARGS_init": f"-plugin-dir={TOOLS / 'plugins'}",
        "CHECKPOINT_DISABLE": "1",
    }
    python = [sys.executable, "-B"]
    mock = [*python, str(ROOT / "tests" / "scripted" / "azure_api.py")]
    with tempfile.TemporaryDirectory(dir=home) as directory:
        command = [*mock, directory, *python, "-m", __name__, str(home), str(users), str(runs)]
        subprocess.run(command, cwd=directory, env=environment, check=True)


if __name__ == "__main__":
    compare(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
