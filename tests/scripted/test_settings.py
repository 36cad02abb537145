""".certledger.toml: what it remembers, and what a branch that edits it cannot do."""

import json

import pytest
from harness import TFVARS, sha1

NAME = ".certledger.toml"


def written(place, name=TFVARS):
    return json.loads((place / name).read_text())


def second_ledger(place, name, *flags):
    place.cl("init", "--ledger", name, *flags)
    return name


def test_settings_are_defaults_and_options_win(team):
    team.write(NAME, 'shape = "thumbprints"\nvariable = "gone"\noutput = "vpn.auto.tfvars.json"\n')
    below = team.at("docs")
    below.cl("tfvars")
    assert written(team, "vpn.auto.tfvars.json") == {"gone": [sha1(1)]}
    assert below.cl("status", "--format", "json").json["tfvars"] == "current"
    assert list(below.cl("tfvars", "-o", "-", "--variable", "x", "--shape", "map").json["x"]) == [
        f"alice-{sha1(1)[:12]}"
    ]
    below.write(NAME, "# The nearest file is the only one that counts.\n")
    assert "revoked_certificates" in below.cl("tfvars", "-o", "-").json


def test_a_crl_is_not_written_over_the_list(repo, ca):
    repo.write(NAME, 'output = "vpn.auto.tfvars.json"\n')
    assert "setting output" in repo.cl("tfvars", "--help").out.replace("\n" + " " * 26, " ")
    repo.cl("crl", "--ca", ca.path, "--ca-key", ca.key, status=None)
    assert not (repo / "vpn.auto.tfvars.json").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_that_windows_saved(team, encoding):
    team.write(NAME, '# Café\r\nvariable = "gone"\r\n'.encode(encoding))
    assert list(team.cl("tfvars", "-o", "-").json) == ["gone"]


def test_init_starts_the_ledger_that_is_set(empty):
    empty.write(NAME, 'ledger = "vpn.toml"\n')
    empty.cl("init")
    empty.add("alice", 1)
    assert "alice" in (empty / "vpn.toml").read_text() and not (empty / "ledger.toml").exists()


def test_each_workspace_has_its_own_ledger(team):
    team.write(NAME, '[workspace.staging]\nledger = "staging.toml"\n')
    staging = team.using(TF_WORKSPACE="staging")
    staging.cl("init")
    staging.add("tester", 7)
    staging.revoke("tester").says("workspace staging", "staging.toml")
    team.commit("Staging")
    team.revoke("bob").says("workspace default")
    team.commit("Bob")
    assert (staging.emitted(), team.emitted()) == ({sha1(7)}, {sha1(1), sha1(2)})
    staging.using(CERTLEDGER_FILE="ledger.toml").refuses(2, "tfvars").finds("wrong-workspace")

    team.run("terraform", "workspace", "new", "staging")
    assert team.emitted() == team.at("docs").emitted() == {sha1(7)}
    assert team.using(TF_WORKSPACE="default").emitted() == {sha1(1), sha1(2)}
    assert team.using(TF_DATA_DIR="elsewhere").emitted() == {sha1(1), sha1(2)}


def test_terragrunts_copy_has_the_units_settings(team):
    team.write(NAME, 'ledger = "ledger.toml"\n')
    copy = team.at(".terragrunt-cache/a/b")
    copy.git("init", "-q")
    copy.write(NAME, 'variable = "from_the_module"\n')
    assert copy.emitted() == {sha1(1)}


@pytest.mark.parametrize(
    "text, cause",
    [
        ('matches = "x"', "did you mean match"),
        ("no-history = true", "not a setting"),
        ("allow-mass-revoke = true", "not a setting"),
        ('trust = "abc"', "not a setting"),
        ('without-root = "a.pem"', "not a setting"),
        ('ledger-id = "abc"', "not a setting"),
        ("[workspace.other]\nlimt = 3", "[workspace.other]"),
        ('workspace = "prod"', "[workspace.NAME]"),
        ('[workspace]\nledger = "a.toml"', "[workspace.NAME]"),
        ("limit = 0", "only lower"),
        ("limit = 301", "only lower"),
        ("[workspace.other]\nlimit = -1", "only lower"),
        ("limit = 2.5", "whole number"),
        ('terraform = "./evil"', "terraform, tofu, terragrunt"),
        ('order = "name"', "append, id"),
        ('shape = "set"', "list, map"),
        ('variable = "a b"', "Terraform variable"),
        ('output = "-"', "does not end in"),
        ('output = "main.tf"', "does not end in"),
        ('output = "../out.tfvars"', "not among this repository's files"),
        ('output = ".git/out.tfvars"', "not among this repository's files"),
        ('output = "/tmp/out.tfvars"', "every clone"),
        ('ledger = "../ledger.toml"', "not among this repository's files"),
        ('ledger = "ledger.txt"', "does not end in"),
        ("ledger = 'vpn\\ledger.toml'", "with / between"),
        ("match = [1]", "not a line of text"),
        ('match = ""', "not a line of text"),
        ("\nshape = list", "line 2 is not valid TOML"),
        ("a." * 20000 + "a = 1", "too deeply nested"),
    ],
    ids=lambda value: value[:24],
)
def test_what_is_refused(empty, text, cause):
    empty.write(NAME, text + "\n")
    empty.refuses(2, "tfvars").says(NAME, cause)


def test_links_and_nested_repositories_are_refused(team):
    inner = team.at("inner")
    inner.git("init", "-q")
    inner.cl("init")
    team.write(NAME, 'ledger = "inner/ledger.toml"\n')
    team.refuses(2, "tfvars").says("not among this repository's files")
    (team / "out.tfvars").symlink_to(team.write("main.tf", ""))
    team.write(NAME, 'output = "out.tfvars"\n')
    team.refuses(2, "tfvars").says("symbolic link")
    (team / NAME).unlink()
    (team / NAME).symlink_to(team.write("notes.txt", ""))
    team.refuses(2, "tfvars").says("symbolic link")


def test_a_lower_limit_holds_until_the_option_overrides_it(team):
    team.revoke("bob")
    team.write(NAME, "limit = 1\n")
    team.refuses(1, "tfvars").finds("over-limit").says("over the limit of 1")
    team.cl("tfvars", "--limit", "300")


@pytest.mark.parametrize("table", ["", "[workspace.default]\n"])
@pytest.mark.parametrize("committed", [False, True])
def test_another_ledger_must_have_the_old_revocations(team, table, committed):
    second_ledger(team, "new.toml")
    team.write(NAME, table + 'ledger = "new.toml"\n')
    if committed:
        team.commit("Switch")
        team.commit("Later")
    assert team.errors() == {"switched-ledger"}
    hint = (
        team.refuses(1, "tfvars")
        .finds("switched-ledger")
        .says("alice")
        .text.split("`certledger ")[1]
        .split("`")[0]
    )
    team.cl(*hint.split(), "--yes")
    assert team.emitted() == {sha1(1)}


def test_removing_the_setting_or_the_old_ledger_hides_nothing(empty):
    empty.write(NAME, 'ledger = "vpn.toml"\n')
    empty.cl("init")
    empty.add("alice", 1)
    empty.revoke("alice")
    empty.commit("Start")
    second_ledger(empty, "ledger.toml")
    empty.git("rm", "-q", NAME, "vpn.toml")
    empty.refuses(1, "tfvars").finds("switched-ledger").says("switches from vpn.toml")
    empty.commit("Switch")
    hint = empty.refuses(1, "tfvars").text.split("`certledger ")[1].split("`")[0]
    empty.cl(*hint.split(), "--yes")
    assert empty.emitted() == {sha1(1)}


def test_a_moved_ledger_is_no_switch(team):
    team.git("mv", "ledger.toml", "vpn.toml")
    team.write(NAME, 'ledger = "vpn.toml"\n')
    team.commit("Move")
    assert team.emitted() == {sha1(1)}


def test_a_workspace_cannot_take_a_strangers_ledger_or_another_workspaces(team):
    prod = team.using(TF_WORKSPACE="prod")
    stranger = team.key("stranger")
    second_ledger(team, "theirs.toml", "--key", stranger, "--signer", "stranger")
    admin = f"{team.env['HOME']}/.ssh/id_ed25519.pub"
    team.cl("signer", "add", "admin", admin, "--ledger", "theirs.toml", "--key", stranger)
    team.write(NAME, '[workspace.prod]\nledger = "theirs.toml"\n')
    refusal = prod.refuses(1, "tfvars").finds("switched-ledger").says("CERTLEDGER_ID")
    assert "alice" in refusal.text
    theirs = team.cl("verify", "--ledger", "theirs.toml", "--format", "json").json["ledger_id"]
    assert prod.using(CERTLEDGER_ID=theirs).emitted() == set()

    second_ledger(team, "staging.toml")
    team.write(NAME, '[workspace.staging]\nledger = "staging.toml"\n')
    team.commit("Staging")
    team.write(NAME, '[workspace.prod]\nledger = "staging.toml"\n')
    team.commit("Give production the other one")
    prod.refuses(1, "tfvars").finds("switched-ledger").says("staging.toml", "alice")


def test_a_subdirectory_may_start_its_own_deployment(team):
    other = team.at("other")
    other.write(NAME, 'ledger = "vpn.toml"\n')
    other.cl("init")
    team.commit("Another gateway")
    assert (other.emitted(), team.emitted()) == (set(), {sha1(1)})


@pytest.mark.parametrize("old", [TFVARS, "zz.auto.tfvars"])
def test_a_new_output_leaves_no_stale_list_in_force(team, old):
    team.cl("tfvars", "-o", old)
    team.revoke("bob")
    team.write(NAME, 'output = "decoy.tfvars.json"\n')
    team.refuses(1, "tfvars").finds("stale-list").says(old)
    team.refuses(1, "tfvars", "--check").finds("stale-list")
    (team / old).unlink()
    team.cl("tfvars")


def test_the_output_is_not_another_file(team):
    team.write("terraform.tfvars", 'region = "westeurope"\n')
    team.write(NAME, 'output = "terraform.tfvars"\n')
    team.refuses(2, "tfvars")


@pytest.mark.parametrize("line", ['variable = "unused"', 'shape = "module"'])
def test_the_list_goes_to_a_variable_that_terraform_declares(team, line):
    team.write("main.tf", 'variable "revoked_certificates" {\n  default = []\n}\n')
    team.write(NAME, line + "\n")
    team.refuses(1, "tfvars").finds("unread-list")
    team.write("more.tf", 'variable "unused" {}\nvariable "certledger"{}\n')
    team.cl("tfvars")


def test_diff_shows_the_branchs_own_changes_first(team):
    team.write(NAME, 'limit = 200\nmatch = "module.vpn.*"\n')
    team.commit("Settings")
    team.git("checkout", "-qb", "change")
    team.admit("carol")
    team.write(NAME, 'limit = 200\n[workspace.prod]\ngateway = ["a", "b"]\n')
    team.commit("Change")
    team.git("checkout", "-q", "main")
    team.write(NAME, 'limit = 100\nmatch = "module.vpn.*"\n')
    team.commit("Meanwhile")
    text = team.cl("diff", "main", "change").says("match is no longer set", "'a', 'b'").out
    assert text.index("SETTINGS CHANGE") < text.index("SIGNERS CHANGE") and "limit" not in text
    assert team.cl("diff", "main", "change", "--format", "json").json["settings"] == [
        {
            "path": NAME,
            "changes": [
                {"key": "match", "before": ["module.vpn.*"]},
                {"key": "workspace.prod.gateway", "after": ["a", "b"]},
            ],
        }
    ]
    team.cl("diff", "main", "main~1").says("changes no ledger")


def test_diff_sees_every_file_and_every_ledger(team):
    second_ledger(team, "other.toml")
    team.write(NAME, 'ledger = "other.toml"\n')
    team.at("vpn").write(NAME, "")
    team.revoke("bob", "--ledger", "ledger.toml")
    team.cl("diff").says(f"vpn/{NAME} is new", "ledger becomes 'other.toml'", "bob")
    team.write(f"vpn/{NAME}", "limit = 0\n")
    assert team.errors("diff") == {"bad-settings"}
