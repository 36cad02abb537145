"""What the messages and the documents promise: their codes are listed, and their commands parse."""

import re
import shlex

import pytest
import sources
from harness import BIN, ROOT

# How the parser refuses a line. A command that is only named may lack its operands.
NOT_PARSED = re.compile(
    r"is not a command|not expected|required\s+missing|given more than once"
    r"|was given [1-9]|cannot be '(?![A-Z]+')"
)
PLACEHOLDER = re.compile(r"\$\{\{.*?\}\}|\$\(.*?\)|\$\{.*?\}|\$\w+|\{\d?\}")


def test_the_table_has_every_code_that_the_sources_make_and_no_other():
    listed = [code for code, _ in sources.codes_listed()]
    made = sources.codes_made()
    assert {code: str(made[code]) for code in made.keys() - listed} == {}, "add to base/codes.cpp"
    assert set(listed) - made.keys() == set(), "delete from base/codes.cpp"
    assert listed == sorted(set(listed))


def command_lines(text):
    """Each command in backticks, and each one that starts a line or follows a shell's operator."""
    text = text.replace("\\\n", " ")
    quoted = re.findall(r"`[^`]*`", re.sub(r"(?m)^ *```.*", "", text))
    for part in [*(" ".join(each[1:-1].split()) for each in quoted), *text.splitlines()]:
        part = PLACEHOLDER.sub("X", part).replace(" 2>", " >")
        start = r"(?:^\s*(?:- )?(?:\$ |run: )?(?:\w+=\S+ )?|(?:&&|\|\|?|run:) )"
        for line in re.findall(start + r"certledger ([a-z][^|&;`#<>()]*)", part):
            yield line.strip()


def refusal_of(place, line):
    """Runs the line where it has no ledger, key or other program, so that it can only be parsed."""
    words = shlex.split(line + '"' * (line.count('"') % 2) + "'" * (line.count("'") % 2))
    # A computed part may be options, or nothing.
    words = [re.sub(r"(?<=[a-z])X+$", "", word) for word in words]
    for attempt in (words, words[:-1]) if words[-1] == "X" else (words,):
        text = place.using(PATH=BIN).cl(*attempt, status=None).err
        if not NOT_PARSED.search(text):
            return None
    return text


@pytest.mark.parametrize(
    "line",
    [
        "revoke alice --at-once",
        "revoke alice --reason theft",
        "status alice",
        "signer ad X X",
        "revoke alice --note",
    ],
)
def test_a_line_that_does_not_parse_is_noticed(world, line):
    assert list(command_lines(f"run `certledger {line}` again")) == [line]
    assert refusal_of(world.at("nowhere"), line)


def assert_all_parse(world, lines):
    assert len(lines) > 50
    place = world.at("nowhere")
    refused = [f"{path}: {line}" for line, path in lines.items() if refusal_of(place, line)]
    assert not refused, "\n".join(refused)


def test_every_command_in_a_message_parses(world):
    lines = {}
    for path, text in sources.strings():
        if "`" in text or (text.startswith("certledger ") and " --" in text):
            lines |= dict.fromkeys(command_lines(text), path)
    assert_all_parse(world, lines)


def test_every_command_in_a_document_parses(world):
    lines = {}
    for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*"), *ROOT.glob("examples/**/*.y*ml")]:
        text = path.read_text()
        if path.suffix == ".md":
            code = re.findall(r"(?ms)^ *```(?:sh|yaml)\n(.*?)^ *```|^\$ (.*?)$|`+([^`\n]+)`", text)
            text = "\n".join(map("".join, code))
        lines |= dict.fromkeys(command_lines(text), path.name)
    for path in ROOT.glob("man/*.[157]"):
        text = path.read_text().replace("\\-", "-")
        code = re.findall(r"(?ms)^\.nf\n(.*?)^\.fi|^\.B (certledger .*?)$|\\fB(.*?)\\f[PR]", text)
        lines |= dict.fromkeys(command_lines("\n".join(map("".join, code))), path.name)
    assert_all_parse(world, lines)
