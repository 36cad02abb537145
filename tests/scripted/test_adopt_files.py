"""What adopt --write does to files. A script stands in for Terraform, to act while adopt waits."""

import json
import re
import signal

import pytest
from harness import TFVARS, sha1
from plans import gateway, held, pulled, root

TERRAFORM = """#!/bin/sh
hook=$HOME/on-$1
[ ! -e "$hook" ] || { mv "$hook" "$hook.ran" && . "$hook.ran"; }
case $1 in version) echo Terraform v1.12.0 ;; state) cat "$HOME/state.json" ;; esac
"""
USER = 'resource "tls_locally_signed_cert" "user" {\n  allowed_uses = ["client_auth"]\n}\n'
GATEWAY = """resource "azurerm_virtual_network_gateway" "vpn" {
  name                = "vpn"
  resource_group_name = "vpn"
  location            = "westeurope"
  vpn_client_configuration {
    root_certificate {}
%s  }
}
"""
ENTRY = '    # Left in May.\n    revoked_certificate { thumbprint = "%s" }\n'
WRITE = ("adopt", "--write", "--yes")


def with_state(place, *resources):
    home = place.at(place.env["HOME"])
    home.write("state.json", '{"terraform_version": "1.12.0", ' + pulled(*resources)[1:])
    home.at("bin").write("terraform", TERRAFORM).chmod(0o755)
    return place.using(PATH=f"{home / 'bin'}:{place.env['PATH']}")


def during(place, command, script):
    place.at(place.env["HOME"]).write(f"on-{command}", script + "\n")


@pytest.fixture
def place(empty):
    ca = root()
    ana, ben = ca.issue("ana"), ca.issue("ben")
    empty.write("user.tf", USER)
    empty.write("gateway.tf", GATEWAY % (ENTRY % ben.sha1)).chmod(0o640)
    empty.write(".gitignore", ".terraform*\n*.tfvars\n*.tfvars.json")
    empty.commit()
    return with_state(empty, held(ana, "tls_locally_signed_cert.user"), gateway([ca], [ben]))


def assert_wired(place):
    assert "for_each = module.revocations." in (place / "gateway.tf").read_text()
    assert (place / "gateway.tf").stat().st_mode & 0o777 == 0o640
    assert 'note = "Left in May."' in place.ledger
    place.cl("tfvars", "--check")
    assert not (place / ".certledger-adopt").exists()


def test_there_is_one_next_step_and_it_commits_the_list(place):
    said = place.cl(*WRITE).finds("unproven-wiring").says("No older state", "first apply adds")
    assert_wired(place)
    (step,) = re.findall(r"(?m)^Next, run: (.*) && certledger apply --commit$", said.out)
    assert "Commit" not in said.out and "terraform init" not in said.out
    place.run("sh", "-ec", step)
    assert TFVARS in place.git("ls-files").split()
    place.git("check-ignore", "secret.tfvars.json")
    assert "No older state" not in place.cl(*WRITE).says("nothing changed").text
    assert place.git("status", "--porcelain") == ""


@pytest.mark.parametrize("ending", ["exit 1", "true"])
def test_a_save_during_validation_is_kept(place, ending):
    before = (place / "gateway.tf").read_text()
    during(place, "validate", f"sed -i '1i # Saved meanwhile.' gateway.tf; {ending}")
    during(place, "init", "exit 1")
    place.cl(*WRITE, status=1).finds("changed-meanwhile" if ending == "true" else "invalid-wiring")
    assert (place / "gateway.tf").read_text() == "# Saved meanwhile.\n" + before
    assert place.git("status", "--porcelain") == "M gateway.tf"
    (place / "../home/on-init").unlink(missing_ok=True)
    place.cl(*WRITE)
    assert_wired(place)


def test_a_save_within_the_wiring_is_kept_beside_the_old_file(place):
    during(place, "plan", "sed -i 's/prevent_destroy = true/& # Mine./' gateway.tf")
    place.cl(*WRITE, status=1).finds("saved-meanwhile").says("gateway.tf.saved", "as it was")
    assert "# Mine." in (place / "gateway.tf.saved").read_text()
    assert place.git("diff", "--name-only", "--", "*.tf") == ""
    assert not (place / "revocations.tf").exists()


@pytest.mark.parametrize("left_out", [None, "revocations.tf", "old.tf"])
def test_the_next_run_finishes_for_one_that_was_killed(place, left_out):
    # Once the module is called, nothing but the journal says that this variable must go.
    old = 'variable "revoked_certificates" { type = list(object({ thumbprint = string })) }\n'
    place.write("old.tf", old)
    during(place, "validate", "kill -9 $PPID")
    place.run("certledger", *WRITE, status=-9)
    if left_out == "old.tf":
        place.write("old.tf", old)
    elif left_out:
        (place / left_out).unlink()
    assert ".certledger-adopt" not in place.git("status", "--porcelain")
    during(place, "validate", "true")
    place.cl(*WRITE).says("git add -A")
    assert not (place / "../home/on-validate").exists()
    assert_wired(place)
    assert (place / "old.tf").read_text() == ""
    assert 'module "revocations"' in (place / "revocations.tf").read_text()


def test_a_full_disk_changes_nothing(place):
    before = place.files()
    command = f"ulimit -f 16; exec certledger {' '.join(WRITE)}"
    place.run("sh", "-c", command, status=3).finds("write-failed")
    assert place.files() == before and not (place / "revocations").exists()
    place.cl(*WRITE)
    assert_wired(place)


def test_a_second_adopt_waits_its_turn_and_a_revocation_does_not(place):
    during(place, "validate", f"certledger {' '.join(WRITE)} > ~/second 2>&1")
    during(place, "plan", "certledger revoke ana --yes")
    place.cl(*WRITE)
    assert "[adopt-running]" in (place / "../home/second").read_text()
    assert len(place.emitted()) == 2
    assert_wired(place)


@pytest.mark.parametrize("link", ["gateway.tf", "staging/gateway.tf"])
def test_a_linked_file_is_left_to_the_user(place, link):
    text = (place / "gateway.tf").read_text()
    place.at("staging").write("gateway.tf", text)
    (place / link).unlink()
    (place / link).symlink_to("staging/gateway.tf" if link == "gateway.tf" else "../gateway.tf")
    refusal = place.refuses(1, *WRITE).finds("shared-file")
    refusal.says("staging/gateway.tf", '+    dynamic "revoked_certificate"')
    (place / link).unlink()
    place.write(link, text)
    place.cl(*WRITE)
    assert (place / "staging/gateway.tf").read_text() == text


def test_another_caller_of_a_child_module_is_named(empty):
    ca = root()
    call = 'module "vpn" { source = "%s" }\n'
    empty.at("modules/vpn").write("main.tf", GATEWAY % "")
    empty.at("../elsewhere").write("main.tf", GATEWAY % "")
    empty.at("staging").write("main.tf", "\n" + call % "../modules/vpn")
    vpn = gateway([ca])
    vpn.address = f"module.vpn.{vpn.address}"
    place = with_state(empty.at("prod"), held(ca.issue("ana"), "tls_locally_signed_cert.user"), vpn)
    place.write("main.tf", USER + call % "../../elsewhere")
    place.refuses(1, *WRITE).finds("shared-file").says("outside this repository")
    place.write("main.tf", USER + call % "../modules/vpn")
    place.cl("adopt", "--write", "--dry-run").finds("shared-module").says("../staging/main.tf:2")


def test_a_file_past_the_limits_is_refused(place):
    for text, limit in (("a {}\n" * 600_000, "500000 blocks"), (" " * (17 << 20), "16 MiB")):
        place.write("huge.tf", text)
        place.refuses(2, *WRITE).says("huge.tf", limit)


def test_settings_keep_their_encoding_and_their_form(place):
    text = "workspace = { staging = { limit = 5 } } # Ours.\r\n"
    place.write(".certledger.toml", text.encode("utf-16"))
    place.cl(*WRITE).says('+shape = "module"')
    after = (place / ".certledger.toml").read_bytes().decode("utf-16")
    assert after.startswith("workspace = { staging = { limit = 5 }") and "} # Ours.\r\n" in after
    assert_wired(place)


def test_an_interrupt_takes_the_wiring_out_again(place):
    before = place.files()
    during(place, "validate", "kill -INT $PPID")
    place.run("env", "--default-signal", "certledger", *WRITE, status=-signal.SIGINT)
    assert place.files() == before
    # Only a signal that stays blocked leaves the time to say so.
    during(place, "validate", "kill -INT $PPID")
    blocked = ("env", "--default-signal", "--block-signal=INT")
    place.run(*blocked, "certledger", *WRITE, status=1).finds("interrupted")
    assert place.files() == before
    place.cl(*WRITE)
    assert_wired(place)


def test_another_module_in_the_modules_folder(place):
    place.at("revocations").write("main.tf", 'variable "theirs" {}\n')
    place.refuses(1, *WRITE).finds("foreign-module")
    (place / "revocations").rename(place / "theirs")
    place.cl(*WRITE)
    assert_wired(place)


def test_an_entry_that_was_never_applied_is_not_lost(place):
    text = (place / "gateway.tf").read_text()
    place.write("gateway.tf", text.replace("    # Left", ENTRY % sha1(9) + "    # Left"))
    place.refuses(1, *WRITE).finds("unimported-entry").says("gateway.tf:8", sha1(9))
    state = place / "../home/state.json"
    applied = json.dumps({"name": "entry", "thumbprint": sha1(9)})
    listed = '"revoked_certificate": ['
    state.write_text(state.read_text().replace(listed, f"{listed}{applied}, "))
    place.cl(*WRITE)
    assert sha1(9) in place.emitted()


def test_a_list_kept_by_hand_is_named_when_the_wiring_replaces_it(place):
    block = '    dynamic "revoked_certificate" {\n      for_each = local.leavers\n    }\n'
    place.write("gateway.tf", GATEWAY % block)
    place.cl(*WRITE).finds("replaced-entries").says("takes entries from local.leavers")
    assert "local.leavers" not in (place / "gateway.tf").read_text()
