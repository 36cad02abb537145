"""tfvars overwrites its own list in any form, and nothing else."""

import json

import pytest
from harness import TFVARS, sha1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("terraform.tfvars", 'location = "westeurope"\n'),
        ("terraform.tfvars", 'revoked_certificates = []\n  location = "westeurope"\n'),
        ("terraform.tfvars", 'location = "westeurope"\r\n'.encode("utf-16")),
        ("terraform.tfvars.json", '{"users": []}'),
        ("terraform.tfvars.json", '{"revoked_certificates": [], "users": ["ann"]}'),
        ("terraform.tfvars.json", '{"users": ["ann"],}'),
        (TFVARS, '{"revoked_certificates": [], "users": ["ann"]}'),
        ("main.tf", 'variable "revoked_certificates" {}\n'),
        ("notes.txt", "# Only a comment\n"),
    ],
)
def test_another_file_is_kept(team, name, content):
    team.write(name, content)
    team.refuses(2, "tfvars", "-o", name).says(name, "would destroy")
    team.refuses(2, "tfvars", "-o", name, "--dry-run")


def test_a_variable_that_was_added_to_our_file(team):
    team.cl("tfvars", "-o", "list.tfvars")
    team.write("list.tfvars", (team / "list.tfvars").read_text() + 'location = "westeurope"\n')
    team.refuses(2, "tfvars", "-o", "list.tfvars").says("location")


@pytest.mark.parametrize("name", ["list.tfvars", "list.tfvars.json"])
def test_our_own_list_is_replaced(team, name):
    for shape, variable in (
        ("map", "one"),
        ("thumbprints", "two"),
        ("module", "three"),
        ("list", "four"),
    ):
        team.cl("tfvars", "-o", name, "--shape", shape, "--variable", variable)
    ours = (team / name).read_text()
    theirs = ours.replace("alice", "ann")
    for damaged in ("", f"<<<<<<< HEAD\n{ours}=======\n{theirs}>>>>>>> other\n"):
        team.write(name, damaged)
        team.cl("tfvars", "-o", name, "--variable", "four")
        assert (team / name).read_text() == ours


def test_a_damaged_file_of_our_own_name_is_mended(team):
    team.write(TFVARS, '{"revoked_certificates": [{"na')
    team.cl("tfvars")
    assert len(json.loads((team / TFVARS).read_text())["revoked_certificates"]) == 1


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        (TFVARS, ["--shape", "module", "--limit", "7"]),
        (TFVARS, ["--shape", "thumbprints", "--variable", "blocked"]),
        ("gateway/list.auto.tfvars", ["--shape", "map"]),
    ],
)
def test_every_writer_rewrites_a_tracked_list(team, name, flags):
    team.at("gateway")
    tfvars = ("tfvars", "-o", name, *flags)
    team.cl(*tfvars)
    team.git("add", "-f", name)
    team.commit()
    for writer in (
        ["add", "--name", "old", "--thumbprint", sha1(3), "--expires", "2020-01-01"],
        ["revoke", "old", "--yes"],
        ["import", "--yes", team.write("more.txt", f"{sha1(4)}\n"), "--revoked"],
        ["prune", "--yes"],
    ):
        team.cl(*writer)
        team.cl(*tfvars, "--check")
    before = (team / name).read_text()
    team.cl("revoke", "bob", "--dry-run")
    assert (team / name).read_text() == before


def test_a_rewrite_keeps_what_is_listed_ahead_and_leaves_other_files_alone(team):
    team.cl("tfvars")
    untracked = (team / TFVARS).read_text()
    team.add("carol", 3)
    assert "again" not in team.revoke("carol").text
    assert (team / TFVARS).read_text() == untracked

    ahead = json.loads(untracked)
    ahead["revoked_certificates"].append({"name": "night", "thumbprint": sha1(9)})
    team.write(TFVARS, json.dumps(ahead))
    staging = json.dumps({"revoked_certificates": [{"name": "x", "thumbprint": sha1(8)}]})
    other = team.at("staging").write(TFVARS, staging)
    team.git("add", "-f", TFVARS, other)
    team.revoke("bob").says(f"wrote {TFVARS} again")
    listed = json.loads((team / TFVARS).read_text())["revoked_certificates"]
    assert {each["thumbprint"] for each in listed} == {sha1(1), sha1(2), sha1(3), sha1(9)}
    assert other.read_text() == staging


def test_virtual_wan_has_no_limit_by_default(team):
    def limit(*flags):
        return team.cl("tfvars", "--shape", "module", "-o", "-", *flags).json["certledger"]["limit"]

    assert limit() == 300
    team.write("main.tf", 'module "hub" { source = "./hub" }\n')
    team.at("hub").write("main.tf", 'resource "azurerm_vpn_server_configuration" "vpn" {}\n')
    assert (limit(), limit("--limit", "300")) == (0, 300)
    team.write("vpn.tf", 'resource "any" "vpn" {\n  vpn_client_configuration {}\n}\n')
    assert limit() == 300
