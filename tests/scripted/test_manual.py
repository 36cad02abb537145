"""The help, the man pages and the completions, against the commands."""

import re
import shlex

import pytest
from harness import ROOT, sha1

PAGES = sorted((ROOT / "man").glob("*.[157]"))
SHARED = {
    "--ledger",
    "--ledger-id",
    "--trust",
    "--no-history",
    "--no-cache",
    "--key",
    "--order",
    "--dry-run",
    "--yes",
    "--format",
    "--help",
}


def options_by_command(world):
    listing = world.cl("--help").out.split("Examples:")[0]
    helps = {
        name: world.cl(*name.split(), "--help").out
        for name in re.findall(r"^  (\S+(?: \S+)?)  ", listing, re.M)
    }
    for name, text in helps.items():
        assert f"certledger {name}" in text.split("Examples:")[1]
    return {
        name: set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.M))
        for name, text in helps.items()
    }


def test_help_starts_with_the_everyday_commands(world):
    tasks = dict(re.findall(r"^(\w.*):\n((?:  .*\n)+)", world.cl("--help").out, re.M))
    assert next(iter(tasks)) == "Every day"
    assert "  revoke " in tasks["Every day"] and "  repair " in tasks["Administration"]
    assert "Every day" not in world.cl("signer", "--help").says("signer remove").out


def test_there_is_no_unrevoke(team):
    refusal = team.refuses(2, "unrevoke", "alice").says("issue a new certificate", "--drop ID")
    assert "did you mean" not in refusal.text
    team.revoke("bob")
    newest = team.log("bob")[-1]["id"][:8]
    team.cl("log", "bob").says(newest)
    team.cl("repair", "--drop", newest)
    assert team.emitted() == {sha1(1)}


def tagged_options(section):
    return {
        option
        for tag in re.findall(r"^\.TP\n(.*)", section, re.M)
        for option in re.findall(r"--[\w-]+", tag)
    }


def test_the_man_page_has_every_command_and_option_and_no_other(world):
    page = (ROOT / "man/certledger.1").read_text().replace("\\-", "-")
    sections = dict(part.split("\n", 1) for part in page.split("\n.SH ")[1:])
    documented = {}
    for part in ("\n" + sections["COMMANDS"]).split("\n.SS ")[1:]:
        documented[re.match(r'"?([a-z-]+(?: [a-z]+)?)', part)[1]] = tagged_options(part)
    assert documented == {
        name: options - SHARED for name, options in options_by_command(world).items()
    }
    assert tagged_options(sections["OPTIONS"]) == SHARED | {"--version"}


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_man_pages_are_well_formed(world, page):
    assert world.run("mandoc", "-T", "lint", "-W", "warning", page).text == ""


def completed(place, shell, line):
    script = place.write(f"../completions.{shell}", place.cl("completions", shell).out)
    words = " ".join(shlex.quote(word) for word in line.split(" "))
    if shell == "bash":
        code = f'. {script}; COMP_WORDS=({words}); COMP_CWORD={line.count(" ")}; _certledger; eval "set -- ${{COMPREPLY[*]}}"; printf "%s\\n" "$@"'
        return place.run("bash", "-c", code).out.splitlines()
    return place.run(
        "fish", "--no-config", "-c", f"source {script}; complete -C {shlex.quote(line)}"
    ).out.splitlines()


@pytest.mark.parametrize("shell", ["bash", "fish"])
def test_completions(team, shell):
    team.add("$(touch owned) x", 3)
    assert completed(team, shell, "certledger rev") == ["revoke"]
    assert completed(team, shell, "certledger --key k signer r") == ["remove"]
    assert completed(team, shell, "certledger tfvars --sha") == ["--shape"]
    assert completed(team, shell, "certledger tfvars --shape m") == ["map", "module"]
    assert sorted(completed(team, shell, "certledger revoke ")) == [
        "$(touch owned) x",
        "alice",
        "bob",
    ]
    assert not (team / "owned").exists()


def test_zsh_completions(team, world):
    world.at("functions").write("_certledger", team.cl("completions", "zsh").out)
    world.write(
        "home/.zshrc",
        f"fpath=({world / 'functions'} $fpath); autoload compinit; compinit -u; PS1='ready> '\n",
    )
    status, screen = team.on_terminal(
        ["zsh", "-d", "-i"], ("ready>", "certledger revo\tb\t--dry\t; exit\n")
    )
    assert status == 0 and "To revoke" in screen
