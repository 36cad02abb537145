"""A team's week on each forge, from the pipelines' own steps, with the archive that users download."""

import hashlib
import json
import os
import re
import threading
import zipfile

import pytest
import yaml
from aws_mock import REGION, Aws
from azure_mock import NETWORK
from blob_storage import ACCOUNT, KEY, BlobStorage
from deployment import CERTIFICATES, thumbprint_of
from forges import FORGES, Event
from git_host import ID_TOKEN, GitHost
from harness import TFVARS, conda_tool, sha1
from test_crl import serials_in

DIRECTORY = "network/vpn"
WORKSPACE = "prod"


def terraform_download(world):
    """A small stand-in for HashiCorp's zip file, which starts the real program."""
    script = zipfile.ZipInfo("terraform")
    script.external_attr = 0o100755 << 16
    with zipfile.ZipFile(world / "terraform.zip", "w") as archive:
        archive.writestr(script, f'#!/bin/sh\nexec {conda_tool("terraform")} "$@"\n')
    return world / "terraform.zip"


def filled_in(text, host, archive, terraform):
    """The scaffold, with what its comments tell a team to fill in."""
    for name, path in {"THE-ARCHIVE": archive, "TERRAFORM": terraform}.items():
        text = text.replace(
            f"THE-CHECKSUM-OF-{name}", hashlib.sha256(path.read_bytes()).hexdigest()
        )
    text = text.replace("THE-ADDRESS-OF-THE-ARCHIVE", f"{host.address}/{archive.name}")
    text = re.sub("(?<=TERRAFORM_URL: ).*", f"{host.address}/{terraform.name}", text)
    for old, new in [
        (r": \.(?= # Where Terraform)", f": {DIRECTORY}"),
        ("# TF_WORKSPACE: NAME", f"TF_WORKSPACE: {WORKSPACE}"),
    ]:
        text, count = re.subn(old, new, text)
        assert count == 1
    return text


class Team:
    def __init__(self, kind, world, empty, azure, archive):
        # GitLab's team has no module, so that the plain list is deployed too.
        self.vpn = azure.wire(empty.at(DIRECTORY), network=False, module=kind != "gitlab")
        self.vpn = self.vpn.using(TF_WORKSPACE=WORKSPACE)
        self.kind, self.azure, self.states, self.issued = kind, azure, world.at("states"), set()
        self.queues = {}
        self.vpn.write("certificates.tf", CERTIFICATES)
        backend = f'backend "local" {{ workspace_dir = "{self.states.path}" }}'
        self.vpn.write("backend.tf", f"terraform {{\n  {backend}\n}}\n")
        self.set_users(dict.fromkeys(["alice", "bob", "carol", "dan", "erin"], 1))
        settings = f'order = "id"\ngateway-id = ["{NETWORK}/virtualNetworkGateways/vpn"]\n'
        settings += 'shape = "module"\n' if kind != "gitlab" else ""
        self.vpn.write(".certledger.toml", settings)
        self.vpn.cl("init")
        key = self.vpn.admit("ci").read_text().rstrip("\n")
        self.vpn.cl("tfvars")
        self.vpn.git("add", "-f", TFVARS)
        self.vpn.commit("Start")
        downloads = [archive, terraform_download(world)]
        self.host = GitHost(world, empty, downloads)
        env = azure.with_az(self.vpn).env
        login = {name: env[name] for name in env if re.fullmatch("ARM_.*_(ID|SECRET)", name)}
        machine = world.at("machine")
        machine.env = {name: env[name] for name in env.keys() - login.keys() - {"TF_WORKSPACE"}}
        # The team logs in by OIDC.
        del machine.env["ARM_USE_OIDC"], login["ARM_CLIENT_SECRET"]
        machine.env["PATH"] = "/usr/bin:/bin"
        text = filled_in(world.cl("scaffold", kind).out, self.host, *downloads)
        self.forge = FORGES[kind](text, self.host, machine, self.vpn.ledger_id(), key, login)

    def users(self):
        return json.loads((self.vpn / "terraform.tfvars.json").read_text())["users"]

    def set_users(self, users):
        lines = ",\n\n".join(f'"{name}": {number}' for name, number in users.items())
        self.vpn.write("terraform.tfvars.json", f'{{"users": {{\n{lines}\n}}}}\n')

    def pull(self):
        self.vpn.git("fetch", "-q", "--prune")
        self.vpn.git("checkout", "-q", "-B", "main", "origin/main")

    def start(self, branch):
        self.pull()
        self.vpn.git("checkout", "-q", "-b", branch)

    def propose(self):
        self.vpn.commit()
        self.vpn.git("push", "-q", "origin", "HEAD")

    def run(self, kind, *branch, failing=(), **details):
        jobs = self.forge.run(Event(kind, *branch, **details))
        for name, job in jobs.items():
            assert job.passed == (name not in failing), job.text
        self.issued |= set(self.held().values())
        self.queues |= {name: job.queue for name, job in jobs.items()}
        return {name: job.text for name, job in jobs.items()}

    def held(self):
        path = self.states / WORKSPACE / "terraform.tfstate"
        resources = json.loads(path.read_text())["resources"] if path.exists() else []
        return {
            instance["index_key"]: thumbprint_of(instance["attributes"]["cert_pem"])
            for resource in resources
            if resource["type"] == "tls_locally_signed_cert"
            for instance in resource["instances"]
        }

    def assert_settled(self, *also_revoked):
        """The gateway and main's ledger both revoke what was ever issued and is not active."""
        active = set(self.held().values()) - set(also_revoked)
        self.pull()
        assert set(self.azure.revoked()) == self.vpn.emitted() == self.issued - active
        assert set(self.vpn.listed("--status", "active")) == active
        self.vpn.cl("tfvars", "--check")


@pytest.fixture(params=FORGES)
def crew(request, world, empty, azure, portable_archive):
    team = Team(request.param, world, empty, azure, portable_archive)
    with team.host:
        yield team


@pytest.mark.slow_terraform
def test_a_week(crew):
    vpn, host, gateway = crew.vpn, crew.host, crew.azure.server

    # Monday: the first deployment. Nobody but the bot can push to main.
    assert list(crew.run("push")) == ["deploy"]
    crew.assert_settled()
    vpn.commit("Straight to main")
    vpn.run("git", "push", "origin", "main", status=1).says("main is protected")

    # Tuesday: bob leaves as fay joins, while another pull request changes the ledger.
    crew.start("staff")
    crew.set_users({name: 1 for name in [*crew.users(), "fay"] if name != "bob"})
    crew.propose()
    crew.forge.shows_plans = True
    review = crew.run("request", "staff")
    assert "No plan was seen" in review["review"]
    assert re.search("bob.* loses access", review["plan"]) and "fay" in review["plan"]
    crew.start("signers")
    for name in ("gus", "hal"):
        vpn.admit(name)
        vpn.commit(f"Add {name}")
    vpn.add("zoe", 1, "--external")
    vpn.revoke("zoe")
    crew.issued.add(sha1(1))
    crew.propose()
    host.merge("staff")

    # That one is brought up to date and squashed into main during the gateway's update.
    # The job must then put zoe on the gateway too, and push on top of it.
    def merge_once():
        gateway.may_update = lambda: True
        if vpn.run("git", "pull", "--no-edit", "origin", "main", status=None).status:
            vpn.cl("repair")
        crew.propose()
        host.merge("signers", squash=True)
        return True

    gateway.may_update = merge_once
    crew.run("push")
    crew.assert_settled()
    assert re.search("(pull|merge) request [#!]?7, ", str(vpn.log("fay")))
    assert "hal" in vpn.cl("signer", "list").out and len(crew.azure.revoked()) == 2

    # Wednesday: everyone renews, the gateway's update fails, and main refuses the push.
    crew.start("renewal")
    crew.set_users(dict.fromkeys(crew.users(), 2))
    crew.propose()
    host.merge("renewal")
    gateway.may_update, host.token_has_expired = (lambda: False), True
    log = crew.run("push", failing=["deploy"])["deploy"]
    assert "GatewayUpdateFailed" in log and "certledger/records" in log
    gateway.may_update, host.token_has_expired = (lambda: True), False
    host.merge("certledger/records")
    # That night's run finishes the job, and then checks it.
    night = crew.run("schedule")
    assert len(night) == 2 and "Old states were not read" in night["check"]
    crew.assert_settled()
    assert len(crew.azure.revoked()) == 7

    # Thursday: someone adds ivy with a plain apply, and carol's certificate is revoked by hand.
    crew.start("ivy")
    crew.set_users(crew.users() | {"ivy": 1})
    vpn.run("terraform", "init")
    vpn.run("terraform", "apply", "-auto-approve")
    vpn.revoke("carol", "--reason", "keyCompromise")
    crew.propose()
    host.merge("ivy", squash=True)
    stolen = crew.held()["carol"]
    crew.run("push")
    crew.assert_settled(stolen)

    # The bot's own push deploys nothing. If it did, a failure that is recorded would never end.
    assert "Terraform" not in "".join(crew.run("push").values())

    # Friday: all but alice go. That takes the switch.
    crew.start("closing")
    crew.set_users({"alice": 2})
    crew.propose()
    host.merge("closing")
    assert "--allow-mass-revoke" in crew.run("push", failing=["deploy"])["deploy"]
    assert len(crew.held()) == 6
    crew.run("manual", mass=True)
    crew.assert_settled()
    assert list(crew.held()) == ["alice"]

    if crew.kind == "github":
        crew.start("limit")
        settings = (vpn / ".certledger.toml").read_text()
        vpn.write(".certledger.toml", f"{settings}limit = {len(crew.azure.revoked()) + 1}\n")
        crew.propose()
        host.merge("limit")
        assert "near-limit" in crew.run("schedule", failing=["check"])["check"]


@pytest.mark.slow_terraform
def test_a_bad_day(crew):
    vpn, host, gateway = crew.vpn, crew.host, crew.azure.server
    crew.forge.logins["ARM_CLIENT_SECRET"] = "-starts-with-a-dash"
    crew.run("push")
    first = crew.held()

    # bob leaves, and the job is cancelled while the gateway is being updated.
    crew.start("bob")
    crew.set_users({name: 1 for name in crew.users() if name != "bob"})
    crew.propose()
    host.merge("bob")
    updating, cancelled = threading.Event(), threading.Event()
    gateway.may_update = lambda: updating.set() or cancelled.wait(300)
    crew.forge.cancels_when = updating.is_set
    try:
        assert "Interrupt received" in crew.run("push", failing=["deploy"])["deploy"]
    finally:
        cancelled.set()
    assert not list(crew.states.path.rglob("*.lock.info"))
    crew.pull()
    assert vpn.emitted() == {first["bob"]}

    # Then a laptop is stolen. A name is data, whatever it holds.
    crew.run("manual", revoke='"; touch $RUNNER_TEMP/../ran; "`touch ran`', failing=["urgent"])
    assert not list(crew.forge.machine.path.rglob("ran"))
    crew.start("broken")
    vpn.write("broken.tf", "resource {\n")
    crew.propose()
    host.merge("broken")
    # The job fails, since it could not look for more of carol's certificates in the state.
    # Its login runs out during the gateway's update.
    logins = []

    def let_an_hour_pass():
        crew.azure.tokens.issued.clear()
        logins.extend(crew.forge.machine.path.glob("runner-*/**/az.login"))
        os.utime(logins[0], (0, 0))
        return True

    gateway.may_update, before = let_an_hour_pass, crew.azure.logins
    crew.azure.connect("carol")
    urgent = crew.run("manual", revoke="carol", ticket="SEC-1 $HOME", failing=["urgent"])
    assert list(urgent) == ["urgent"]
    assert crew.azure.connected() == [] and crew.azure.logins == before + 2
    crew.pull()
    assert set(crew.azure.revoked()) == vpn.emitted() == {first["bob"], first["carol"]}
    assert vpn.listed()[first["carol"]]["reason"] == "keyCompromise"
    assert "SEC-1" in str(vpn.log("carol"))
    assert crew.queues["deploy"] not in (None, crew.queues["urgent"])
    assert not list(crew.forge.machine.path.glob("runner-*/**/key"))


@pytest.mark.parametrize("crew", ["gitlab"], indirect=True)
def test_the_nightly_job_finds_who_came_and_went(crew, world):
    with BlobStorage(world.at("blobs").path) as storage:
        storage.versioning = True
        vpn = storage.wire(crew.vpn, crew.azure)
        reach = {key: vpn.env[key] for key in vpn.env if re.search("PROXY|_CERT_|_CA_", key)}
        crew.forge.machine = crew.forge.machine.using(**reach)
        crew.start("backend")
        blob = {"storage_account_name": ACCOUNT, "container_name": "states", "key": "vpn"}
        backend = {"terraform": {"backend": {"azurerm": blob | {"access_key": KEY}}}}
        (vpn / "backend.tf").unlink()
        vpn.write("backend.tf.json", json.dumps(backend))
        crew.propose()
        crew.host.merge("backend")
        vpn.using(TF_WORKSPACE="").run("terraform", "init")
        vpn.run("terraform", "workspace", "new", WORKSPACE)
        crew.run("push")

        crew.pull()
        for users in (crew.users() | {"zoe": 1}, crew.users()):
            vpn.run("terraform", "apply", "-auto-approve", "-var", f"users={json.dumps(users)}")
        log = crew.run("schedule", failing=["check"])["check"]
        assert "slipped-through" in log and "zoe" in log


@pytest.mark.parametrize("kind", FORGES)
def test_a_team_on_aws_logs_in_by_oidc_and_keeps_its_ca_in_a_secret(
    kind, world, empty, ca, portable_archive
):
    vpn, ana = empty.at(DIRECTORY), ca.issue("ana")
    with Aws() as aws:
        endpoint = aws.create({})
        aws.identity, aws.owners[endpoint] = ID_TOKEN, "second"
        aws.connect("ana")
        vpn.write("ca.pem", ca.path.read_text())
        settings = (
            f'gateway-id = ["{endpoint}"]\naws-profile = ["{endpoint}=prod"]\nca = "ca.pem"\n'
        )
        vpn.write(".certledger.toml", settings)
        vpn.cl("init")
        vpn.cl("add", ana, ca.issue("ben"))
        key = vpn.admit("ci").read_text()
        vpn.commit("Start")
        downloads = [portable_archive, terraform_download(world)]
        machine = aws.reach(world.at("machine").using(PATH="/usr/bin:/bin", CHECKPOINT_DISABLE=1))
        machine.env = {name: each for name, each in machine.env.items() if "ACCESS_KEY" not in name}
        role = "arn:aws:iam::000000000000:role"
        logins = {"AWS_REGION": REGION, "AWS_ROLES": f"{role}/first prod={role}/second"}
        logins["CA_KEY"] = ca.key.read_text()
        with GitHost(world, empty, downloads) as host:
            text = filled_in(world.cl("scaffold", kind).out, host, *downloads)
            forge = FORGES[kind](text, host, machine, vpn.ledger_id(), key, logins)
            events = [Event("manual", revoke="ana")] + [Event("schedule")] * (kind == "github")
            for event in events:
                jobs = forge.run(event).values()
                assert jobs and all(job.passed for job in jobs), [job.text for job in jobs]
            vpn.git("pull", "-q", "origin", "main")
        assert serials_in(vpn, aws.crls[endpoint]) == {ana.serial} and not aws.connected()
        assert set(vpn.listed("--status", "revoked")) == {ana.sha1}


def test_every_review_checks_the_ledger(crew):
    vpn = crew.vpn
    crew.start("revoke")
    vpn.add("zoe", 1, "--external")
    vpn.revoke("zoe")
    crew.propose()
    events = [("request", {}), ("queue", {}), ("request", {"from_fork": True})]
    if crew.kind == "gitlab":
        crew.host.is_private = True
        log = crew.run("request", "revoke", from_fork=True, failing=["review"])["review"]
        assert "Have a member run the pipeline" in log
        events[-1][1]["in_parent"] = True
    for kind, details in events:
        crew.forge.shows_plans = bool(details)
        ((name, log),) = crew.run(kind, "revoke", **details).items()
        assert name == "review" and f"zoe ({sha1(1)[:8]})" in log and "No plan was seen" in log

    crew.forge.shows_plans = True
    crew.forge.ledger_id = "0" * 64
    assert list(crew.run("request", "revoke", failing=["review"])) == ["review"]


@pytest.mark.parametrize("kind", FORGES)
def test_a_deployment_may_take_as_long_as_a_new_gateway(world, kind):
    def jobs_in(node):
        if isinstance(node, dict) and any(key.startswith("timeout") for key in map(str, node)):
            return [node]
        children = node.values() if isinstance(node, dict) else node if type(node) is list else []
        return [job for child in children for job in jobs_in(child)]

    pipeline = yaml.safe_load(world.cl("scaffold", kind).out)
    (job,) = (job for job in jobs_in(pipeline) if "exec certledger apply" in str(job))
    (limit,) = (str(value) for key, value in job.items() if key.startswith("timeout"))
    assert 90 < int(limit.removesuffix("m")) < (180 if kind == "gitlab" else 360)


def test_actionlint(world):
    world.run(conda_tool("actionlint"), "-", stdin=world.cl("scaffold", "github").out)
