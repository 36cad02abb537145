"""What the C++ sources say: the codes of the findings that they make, and their strings."""

import functools
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STRING = r'"(?:[^"\\\n]|\\.)*"'
TOKEN = re.compile(rf"""R"(\w*)\((?s:.*?)\)\1"|{STRING}|'(?:[^'\\]|\\.)'|//.*|\w+|\S""")


@functools.cache
def tokens_by_file():
    return {
        path.relative_to(ROOT): [
            match[0] for match in TOKEN.finditer(path.read_text()) if not match[0].startswith("//")
        ]
        for path in sorted((ROOT / "src").rglob("*.[ch]pp"))
    }


def arguments(tokens, opening):
    """The tokens of each argument, or parameter, of the list that opens at that place."""
    found, depth = [[]], 0
    for token in tokens[opening + 1 :]:
        depth += (token in "([{") - (token in ")]}")
        if depth < 0:
            break
        if depth == 0 and token == ",":
            found.append([])
        else:
            found[-1].append(token)
    return found


def takers_of_codes(tokens):
    """Each function or lambda with a string parameter named `code`, and that parameter's place."""
    for at, token in enumerate(tokens):
        if token != "(":
            continue
        for place, parameter in enumerate(arguments(tokens[at : at + 80], 0)):
            if parameter[-1:] == ["code"] and {"char", "string", "string_view"} & set(parameter):
                is_lambda = tokens[at - 1] == "]"
                start = max(i for i in range(at) if tokens[i] == "[") - 2 if is_lambda else at - 1
                yield tokens[start], place


def codes_made():
    """Each code that is given to a function which takes one, with a file that does so."""
    files = tokens_by_file()
    everywhere = {
        taker
        for path, tokens in files.items()
        if path.suffix == ".hpp"
        for taker in takers_of_codes(tokens)
    }
    made = {}
    for path, tokens in files.items():
        takers = dict([*everywhere, *takers_of_codes(tokens)])
        given = []
        for at, token in enumerate(tokens[:-1]):
            # The call may choose its function, as in (is_grave ? failure : warning)("code", ...).
            opening = at + 2 if tokens[at + 1] == ")" else at + 1
            if token in takers and tokens[opening] == "(":
                given += sum(arguments(tokens, opening)[takers[token] : takers[token] + 1], [])
            elif tokens[at : at + 2] == ["code", "="] and tokens[at + 2] != "=":
                given += tokens[at : tokens.index(";", at)]
        made |= {each[1:-1]: path for each in given if re.fullmatch(r'"[a-z][a-z0-9-]*"', each)}
    return made


def codes_listed():
    """The rows of the table of codes."""
    return re.findall(r'{"(.*?)",\s+"(.*?)"}', (ROOT / "src/base/codes.cpp").read_text())


def strings():
    """Each file's strings. One that is cut inside backticks has {} for the part that is computed."""
    for path, tokens in tokens_by_file().items():
        text = ""
        for before, token in zip(["", *tokens], [*tokens, ";"], strict=True):
            if token.startswith('"'):
                text += re.sub(r"\\(.)", lambda m: "\n" if m[1] == "n" else m[1], token[1:-1])
            elif text.count("`") % 2 == 1 and token != ";":
                text += "{}" if before.startswith('"') else ""
            elif text:
                yield path, text
                text = ""
