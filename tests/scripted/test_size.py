"""Changes of very many entries."""

import resource

import pytest
from harness import SANITIZED


def rows(count, status="active"):
    lines = (f"user{number},{number:040X},{status}\n" for number in range(1, count + 1))
    return "name,thumbprint,status\n" + "".join(lines)


def test_more_entries_than_a_command_line_can_hold(repo):
    # With this stack, Linux allows 128 KiB for the arguments and the environment together. The
    # padding leaves room for some 400 arguments, where there would be room for over 100,000.
    def small_stack():
        resource.setrlimit(resource.RLIMIT_STACK, (512 * 1024, 512 * 1024))

    crowded = repo.using(PADDING="x" * 125_000)
    crowded.cl("import", "--yes", "-", stdin=rows(800), preexec_fn=small_stack)
    assert len(repo.listed()) == 800


@pytest.mark.skipif(SANITIZED, reason="it takes a minute there, and reaches no other code")
def test_the_entry_limit_is_met_before_any_signing(repo):
    # A revoked row takes two entries. With no key to be had, signing would fail otherwise.
    refusal = repo.refuses(
        1, "import", "-", "--dry-run", "--key", "missing", stdin=rows(125_000, "revoked")
    )
    refusal.finds("too-large").says("250001 entries", "the limit is 250000")
    assert "To revoke" not in refusal.text


def test_many_operands_of_every_kind(repo):
    repo.cl(
        "import",
        "--yes",
        "-",
        stdin=rows(6) + f"user1,{'AB' * 20},active\nabcd,{'CD' * 20},active\n",
    )
    repo.revoke("user1", f"{2:040X}", " user3", "user3", "cdcd")
    assert repo.emitted() == {f"{number:040X}" for number in (1, 2, 3)} | {"AB" * 20, "CD" * 20}
    repo.refuses(2, "revoke", "0000", "--yes").says("ambiguous", "user6")
    repo.refuses(2, "revoke", "user", "--yes").says("no certificate or file is named 'user'")
