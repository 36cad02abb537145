"""The tutorial, the README and the demo: their commands work, and print what they show."""

import re

import pytest
from deployment import Deployment
from harness import BIN, ROOT, conda_tool
from transcript import blocks, commands, shows, type_in

WIRING = re.compile(r'\n( +)(?:dynamic "revoked_certificate"|lifecycle) {.*?\n\1}\n', re.DOTALL)


def team_before_certledger(empty, azure, world):
    """The tutorial's starting point. It also returns everyone's first thumbprint."""
    place = azure.sign_in(azure.wire(empty, network=False)).using(GIT_PAGER="cat")
    gateway = (ROOT / "examples/azure-vpn/gateway.tf").read_text()
    place.write("gateway.tf", WIRING.sub("", gateway))
    place.write(".gitignore", ".terraform*\n*.tfstate*\n")
    vpn = Deployment(place)
    vpn.run("init")
    vpn.apply("-var", "users={alice=1,bob=1,carol=1,dan=1,erin=1}")
    issued = vpn.held()
    place.write("terraform.tfvars", "users = { alice = 1, bob = 1, dan = 1, erin = 1 }\n")
    vpn.apply()
    place.commit("Run a VPN")
    place.git("remote", "add", "origin", place.clone("origin.git", "--bare").path)
    place.git("push", "-q", "-u", "origin", "main")
    world.key("erin")
    azure.connect("alice")
    azure.connect("erin")
    return vpn, issued


@pytest.mark.slow_terraform
def test_the_tutorial_and_the_readmes_first_screen(empty, azure, world):
    vpn, first = team_before_certledger(empty, azure, world)
    screens = []
    for language, block in blocks(ROOT / "docs/tutorial.md"):
        if language == "hcl":
            # Its first line is a comment that names the file.
            comment, text = block.split("\n", 1)
            vpn.place.write(comment.removeprefix("# "), text)
            continue
        for command, shown in commands(block):
            screen = type_in(vpn.place, command, shown)
            assert shows(screen, shown), f"$ {command}\n{screen}"
            screens.append((command, screen))
            if "--now" in command:
                assert first["alice"] in azure.revoked() and azure.connected() == ["erin"]
    assert azure.revoked() == sorted(first[name] for name in ("alice", "bob", "carol"))
    assert vpn.held().keys() == {"alice", "dan", "erin"} and vpn.held()["alice"] != first["alice"]
    assert vpn.place.git("status", "--short", "--branch") == "## main...origin/main"

    readme = [block for language, block in blocks(ROOT / "README.md") if language == "console"]
    assert readme
    for command, shown in (each for block in readme for each in commands(block)):
        typed = command.split("#")[0].strip()
        assert any(ran == typed and shows(screen, shown) for ran, screen in screens), command


@pytest.mark.slow_terraform
def test_the_readmes_set_up_and_the_urgent_page(empty, azure, world):
    (script,) = [text for _, text in blocks(ROOT / "README.md") if "adopt --write" in text]
    vpn, first = team_before_certledger(empty, azure, world)
    type_in(vpn.place, script, "[y/N]" * 2)
    assert set(vpn.place.listed("--status", "active")) == set(vpn.held().values())
    assert not vpn.place.git("status", "--porcelain")

    revoke, enforce = (text for _, text in blocks(ROOT / "docs/urgent.md"))
    assert "-replace=" in type_in(vpn.place, revoke, "[y/N]")
    assert first["alice"] in azure.revoked() and azure.connected() == ["erin"]
    azure.connect("alice")
    type_in(vpn.place, enforce, "")
    assert azure.connected() == ["erin"]
    assert "keyCompromise" in vpn.place.git("show", "origin/main:ledger.toml")


def test_the_readmes_certificates_issued_by_hand(empty, ca):
    (script,) = [block for _, block in blocks(ROOT / "README.md") if "certledger add" in block]
    issued = {name: ca.issue(name) for name in ("alice", "bob")}
    for name, certificate in issued.items():
        empty.write(f"{name}.pem", certificate.pem)
    type_in(empty, script, "[y/N]")
    empty.cl("tfvars", "--check")
    assert empty.emitted() == {issued["alice"].sha1}


@pytest.mark.slow_terraform
def test_the_demo(world):
    conda_tool("terraform")
    world.using(CERTLEDGER_BIN=BIN / "certledger", TMPDIR="/tmp").run(ROOT / "tools/demo").says(
        "1 former user can still connect", '"bob-', '"carol-', "rewrite was refused"
    )


@pytest.mark.slow_terraform
def test_the_openvpn_demo(world):
    conda_tool("terraform")
    place = world.using(CERTLEDGER_BIN=BIN / "certledger", TMPDIR="/tmp")
    place.run(ROOT / "tools/demo", "--openvpn").says(
        "alice: admitted\nbob: certificate revoked\ncarol: admitted",
        "alice: admitted\nbob: certificate revoked\ncarol: certificate revoked",
    )
