"""The help, the man pages and the completions, against the commands."""

import re
import shlex

import pytest
from harness import ROOT, sha1

PAGES = sorted((ROOT / "man").glob("*.[157]"))
SCREEN = 24


def commands(world):
    listing = world.cl("--help").out.split("Examples:")[0]
    return re.findall(r"^  (\S+(?: \S+)?)  ", listing, re.M)


def options_in(text):
    return set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.M))


def test_help_starts_with_the_everyday_commands(world):
    for flag in ("-h", "--help"):
        text = world.cl(flag).out
        tasks = dict(re.findall(r"^(\w.*):\n((?:  .*\n)+)", text, re.M))
        assert next(iter(tasks)) == "Every day" and "repair" in tasks["Administration"]
        assert re.findall(r"^  (\S+)", tasks["Every day"], re.M)[:3] == ["apply", "revoke", "check"]
        assert all(name in text for name in commands(world))
    assert "Every day" not in world.cl("signer", "--help").says("signer remove").out


def test_brief_help_fits_one_screen_and_has_an_example(world):
    for name in ["", *commands(world)]:
        brief = world.cl(*name.split(), "-h").out
        rows = sum(1 + (len(line) - 1) // 80 if line else 1 for line in brief.splitlines())
        assert rows <= SCREEN, brief
        if name:
            complete = world.cl(*name.split(), "--help").out
            assert f"certledger {name}" in brief.split("Example:")[1]
            assert options_in(brief) <= options_in(complete)
    assert "--now" in options_in(world.cl("revoke", "-h").out)


def test_there_is_no_unrevoke(team):
    refusal = team.refuses(2, "unrevoke", "alice").says("issue a new certificate", "--drop ID")
    assert "did you mean" not in refusal.text
    team.revoke("bob")
    newest = team.log("bob")[-1]["id"][:8]
    team.cl("log", "bob").says(newest)
    team.cl("repair", "--drop", newest)
    assert team.emitted() == {sha1(1)}


def test_the_reference_and_the_list_of_codes_are_current(world):
    world.run("/usr/bin/python3", ROOT / "tools/manual", "--check", "certledger")


def test_the_reference_has_every_command_and_option(world):
    page = (ROOT / "man/certledger.1").read_text().replace("\\-", "-")
    tagged = set(re.findall(r"^\.TP\n\\fB(?:-\w, )?(--[\w-]+)", page, re.M))
    for name in commands(world):
        assert re.search(rf"^\.SS {name}\b", page, re.M)
        assert options_in(world.cl(*name.split(), "--help").out) <= tagged


def test_the_manual_is_short():
    documents = [*ROOT.glob("*.md"), *ROOT.glob("docs/*"), *ROOT.glob("man/*")]
    assert sum(len(path.read_text().split()) for path in documents) <= 18_000
    assert len((ROOT / "docs/urgent.md").read_text().splitlines()) <= SCREEN


def test_every_link_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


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
