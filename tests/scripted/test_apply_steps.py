"""The steps of plan and apply, on a state that has only the certificates and so plans quickly."""

import json
import os
import re
import shutil
import signal
import tempfile
import time
from pathlib import Path

import pytest
from azure_mock import offline
from deployment import CERTIFICATES, Deployment
from harness import TERRAGRUNT, TFVARS, conda_tool

APPLY = ("apply", "--no-gateway")
PLAN = ("plan", "--no-gateway")

# It runs once the certificates are issued, and waits until the test lets it go.
PAUSE = """
resource "terraform_data" "pause" {
  triggers_replace = [for each in tls_locally_signed_cert.user : each.id]
  provisioner "local-exec" {
    command = "touch ../paused; while [ -e ../hold ]; do sleep 0.1; done"
  }
}
"""


@pytest.fixture
def scratch():
    """A TMPDIR that is short enough for the providers' sockets."""
    with tempfile.TemporaryDirectory(dir="/tmp") as path:
        yield Path(path)


def left_in(scratch):
    return list(scratch.glob("certledger-*"))


@pytest.fixture
def issuer(repo, scratch):
    """a and b are issued, recorded and committed."""
    conda_tool("terraform")
    team = Deployment(offline(repo).using(TMPDIR=scratch))
    repo.write("main.tf", CERTIFICATES)
    team.set(users={"a": 1, "b": 1})
    team.run("init")
    team.place.cl(*APPLY, "--yes").says("gateway's state is still to be applied")
    repo.commit()
    yield team
    assert left_in(scratch) == []


def active(place):
    return set(place.listed("--status", "active"))


def test_nothing_changes_without_consent_or_a_key(issuer):
    place = issuer.place
    issuer.set(users={"b": 1})
    before = place.files()
    for answer, expected in (("n\n", 1), ("\x03", -signal.SIGINT)):
        status, screen = place.on_terminal(["certledger", *APPLY], ("[y/N]", answer))
        assert status == expected and screen.index("3 to destroy") < screen.index("To revoke")
    place.cl(*APPLY, "--dry-run").says("To revoke")
    assert place.files() == before
    place.using(TF_CLI_ARGS_apply="-auto-approve").refuses(2, *APPLY).says("--yes")
    place.refuses(1, *APPLY, "--yes", "--", "-var=users=7").finds("terraform-failed")

    # A joiner has nothing to sign until the apply is over.
    issuer.set(users=dict.fromkeys("abc", 1))
    place.refuses(1, *APPLY, "--yes", "--key", place.key("stranger"))
    public_half = shutil.copy(Path(place.env["HOME"]) / ".ssh/id_ed25519.pub", place / "..")
    place.refuses(2, *APPLY, "--yes", "--key", public_half).says("agent")
    place.cl(*APPLY, "--yes")
    assert active(place) == set(issuer.held().values()) and len(issuer.held()) == 3


def test_terraforms_own_options(issuer, repo):
    old = issuer.held()
    repo.write("more users.tfvars", "users = { a = 1, b = 1, c = 1 }\n")
    place = issuer.place.using(
        TF_CLI_ARGS="-var-file 'more users.tfvars' -lock-timeout=5s",
        TF_CLI_ARGS_plan="-out=elsewhere.bin -detailed-exitcode",
    )
    place.cl(*APPLY, "--yes", "--", "-replace", 'tls_locally_signed_cert.user["a"]').finds(
        "no-effect"
    ).says("-out")
    held = issuer.held()
    assert held.keys() == set("abc") and active(place) == set(held.values())
    assert place.listed()[old["a"]]["reason"] == "superseded" and held["b"] == old["b"]
    assert not (place / "elsewhere.bin").exists()
    place.refuses(2, *PLAN, "-destroy").says("after --")
    place.refuses(2, *PLAN, "--out", "main.tf").says("overwritten")
    place.refuses(3, *PLAN, "--terraform", "/no/terraform").says("not installed")

    place = issuer.place
    place.run("terraform", "workspace", "new", "staging")
    assert place.errors(*APPLY, "--yes") == {"mass-revocation"}
    place.run("terraform", "workspace", "select", "default")
    place.cl(*APPLY, "--yes", "--allow-mass-revoke", "--", "-destroy")
    assert active(place) == set() and issuer.held() == {}


def test_a_stale_plan_signs_nothing(issuer):
    place = issuer.place
    place.cl(*PLAN, "--out", "plan.bin", "--", "-var", "users={b=1}")
    place.refuses(2, *APPLY, "plan.bin", "--yes", "--", "-destroy")
    issuer.place.write("more.tf", 'output "other" { value = 1 }\n')
    issuer.apply()
    place.refuses(1, *APPLY, "plan.bin", "--yes").finds("stale-plan")
    place.cl(*PLAN, "--out", "plan.bin", "--", "-var", "users={b=1}")
    place.cl(*APPLY, "plan.bin", "--yes").says("will be destroyed")
    assert active(place) == {issuer.held()["b"]}


def test_what_is_stale_here_is_refused(issuer):
    place = issuer.place
    backup = (place / "terraform.tfstate").read_bytes()
    place.cl(*APPLY, "--yes", "--", "-var", "users={a=1,b=1,c=1}")
    lost = issuer.held()["c"]
    place.write("terraform.tfstate", backup)
    place.refuses(1, *APPLY, "--yes").finds("stale-state").says("--restored")
    place.write(TFVARS, "<<<<<<< HEAD\n")
    place.refuses(1, *APPLY, "--yes", "--restored").finds("stale-tfvars").says("delete it")
    (place / TFVARS).unlink()
    place.cl(*APPLY, "--yes", "--restored", "--commit")
    assert place.emitted() == {lost}

    place.git("switch", "-q", "-c", "old", "HEAD~1")
    place.refuses(1, *APPLY, "--yes").finds("behind")


def test_commit_takes_the_ledger_and_a_tracked_list_alone(issuer):
    place = issuer.place
    place.cl("tfvars")
    for tracked, users in (([], "bc"), ([TFVARS], "cd")):
        if tracked:
            place.git("add", "-f", TFVARS)
            place.commit()
        issuer.set(users=dict.fromkeys(users, 1))
        place.git("add", "terraform.tfvars.json")
        place.cl(*APPLY, "--yes", "--commit")
        assert place.git("show", "--name-only", "--format=").split() == [*tracked, "ledger.toml"]
        assert place.git("status", "--porcelain") == "M  terraform.tfvars.json"
        place.cl("tfvars", "--check")
    head = place.git("rev-parse", "HEAD")
    assert not place.cl(*APPLY, "--yes", "--commit", "--format", "json").json["applied"]
    assert place.git("rev-parse", "HEAD") == head


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_an_apply_that_is_cut_short(issuer, scratch, blow):
    place, old = issuer.place, issuer.held()
    place.write("pause.tf", PAUSE)
    issuer.set(users={"b": 1, "c": 1})
    hold = place.write("../hold", "")
    process = place.start("env", "--default-signal", "certledger", *APPLY, "--yes")
    try:
        deadline = time.monotonic() + 120
        while not (place / "../paused").exists():
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        assert [path.stat().st_mode & 0o777 for path in left_in(scratch)] == [0o700]
        # The revocation is safe already, and a long apply does not hold up another.
        assert active(place) == {old["b"]}
        place.add("elsewhere", 1, "--external")
        place.revoke("elsewhere")
        os.killpg(process.pid, blow)
        assert process.wait(120) == -blow
    finally:
        hold.unlink()
    if blow == signal.SIGINT:
        assert active(place) == set(issuer.held().values()) and "c" in issuer.held()
        assert left_in(scratch) == []
    place.cl(*APPLY, "--yes")
    assert active(place) == set(issuer.held().values()) and issuer.held().keys() == {"b", "c"}
    assert len(place.listed("--status", "revoked")) == 2


def test_a_ledger_that_changes_at_the_question_stops_the_apply(issuer):
    place = issuer.place
    issuer.set(users={"b": 1})
    # The last thing that runs before the question is `terraform show`.
    wrapper = place.write(
        "../wrapper",
        '#!/bin/sh\nterraform "$@" || exit\n'
        '[ "$1" != show ] || certledger revoke b --yes >/dev/null 2>&1\n',
    )
    wrapper.chmod(0o755)
    place.cl(*APPLY, "--yes", "--terraform", wrapper, status=1).finds("stale-plan").says(
        "ledger has changed"
    )
    assert active(place) == {issuer.held()["a"]}


def test_terragrunt(repo, scratch):
    conda_tool("terraform")
    conda_tool("terragrunt", TERRAGRUNT)
    place = offline(repo).using(TMPDIR=scratch, PATH=f"{repo.env['PATH']}:{TERRAGRUNT / 'bin'}")
    repo.at("issuer").write("main.tf", CERTIFICATES + 'terraform {\n backend "local" {}\n}\n')
    unit = place.at("live")

    def configure(users):
        unit.write(
            "terragrunt.hcl",
            'terraform { source = "../issuer" }\n'
            'remote_state {\n backend = "local"\n'
            ' config = { path = "${get_terragrunt_dir()}/terraform.tfstate" }\n}\n'
            f"inputs = {{ users = {json.dumps(dict.fromkeys(users, 1))} }}\n",
        )

    configure("ab")
    unit.cl(*APPLY, "--yes").says("planning with terragrunt")
    old = Deployment(unit).held()
    configure("b")
    unit.refuses(2, *PLAN, "--", "--all").says("one unit")
    unit.cl(*PLAN, "--out", "plan.bin")
    # In a new checkout, Terragrunt's first command also runs `init`.
    unit.run("rm", "-r", ".terragrunt-cache")
    unit.cl("adopt", "--yes").says("nothing changed")
    unit.cl(*APPLY, "plan.bin", "--yes")
    assert active(unit) == {old["b"]} == set(Deployment(unit).held().values())
    assert left_in(scratch) == []


def test_certificates_that_depend_on_the_list(issuer):
    place = issuer.place
    # Whoever is on the list keeps their certificate, and the other one's is renewed.
    listed = f'strcontains(jsonencode(var.revoked_certificates), "{issuer.held()["a"]}")'
    users = f"for_each = {listed} ? {{ a = 1, b = 2 }} : {{ a = 2, b = 1 }}"
    place.write("main.tf", re.sub(r"for_each += var\.users", users, CERTIFICATES))
    place.write("list.tf", 'variable "revoked_certificates" { type = list(any) }\n')
    place.refuses(1, "apply", "--yes").finds("unsettled-plan")
    place.write("main.tf", CERTIFICATES)
    place.cl(*PLAN, "--check")


ENCRYPTED_PLANS = """terraform {
  encryption {
    key_provider "pbkdf2" "plans" {
      passphrase = "sixteen or more characters"
      iterations = 200000
    }
    method "aes_gcm" "plans" { keys = key_provider.pbkdf2.plans }
    plan { method = method.aes_gcm.plans }
  }
}
"""


def test_an_encrypted_plan_cannot_be_dated(repo, scratch):
    team = Deployment(offline(repo).using(TMPDIR=scratch), "tofu")
    repo.write("main.tf", CERTIFICATES + ENCRYPTED_PLANS)
    team.set(users={"a": 1})
    team.run("init")
    team.run("plan", "-out=plan.bin")
    team.place.cl(*APPLY, "plan.bin", "--yes", "--terraform", "tofu").finds("unchecked-plan")
    assert active(repo) == {team.held()["a"]}
