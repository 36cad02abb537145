"""Who may sign, and the recovery steps of certledger-ledger(5)."""

from harness import sha1


def race(repo, on_side, on_main):
    repo.commit()
    repo.git("checkout", "-qb", "side")
    on_side()
    repo.commit()
    repo.git("checkout", "-q", "main")
    on_main()
    good = repo.commit()
    repo.git("merge", "side")
    return good


def dismiss(repo, *words):
    return repo.cl("signer", "remove", *words, "--yes")


def test_a_bot_gets_a_writer_key(team):
    key = team.admit("ci")
    bot = team.using(CERTLEDGER_KEY=key)
    bot.revoke("bob")
    assert team.log()[-1]["by"] == "ci"
    bot.refuses(1, "signer", "add", "friend", f"{team.key('friend')}.pub").finds(
        "not-permitted"
    ).says("admin")
    bot.refuses(1, "signer", "remove", "admin@example.com", "--yes")
    bot.refuses(1, "prune", "alice", "--expires", "2020-01-01", "--yes")
    team.cl("signer", "add", "ci", f"{key}.pub").says("nothing changed")
    team.refuses(2, "signer", "add", "other", f"{key}.pub")
    team.cl("signer", "add", "ci", f"{key}.pub", "--role", "admin")
    assert [signer["role"] for signer in team.cl("signer", "list", "--format", "json").json] == [
        "admin",
        "admin",
    ]


def test_a_stolen_key(team):
    key = team.admit("ci")
    team.add("carol", 3, "--key", key)
    team.refuses(2, "signer", "remove", "ci").says("--yes")
    team.refuses(2, "signer", "remove", "cj", "--yes").says("did you mean ci")
    dismiss(team, "ci", "--note", "stolen")
    assert [entry["action"] for entry in team.log("ci")] == ["admit", "add", "dismiss"]
    team.refuses(1, "revoke", "bob", "--yes", "--key", key).finds("dismissed-signer")
    team.refuses(1, "signer", "add", "ci", f"{key}.pub").finds("readmitted")
    team.refuses(1, "signer", "remove", "admin@example.com", "--yes").finds("self-dismissal")
    assert sha1(3) in team.listed()


def test_an_admin_rotates_their_own_key(team):
    new = team.key("new")
    team.cl("signer", "add", "admin@example.com", f"{new}.pub", "--role", "admin")
    dismiss(team, "admin@example.com", "--key", new)
    assert [s["status"] for s in team.cl("signer", "list", "--format", "json").json] == [
        "dismissed",
        "active",
    ]


def test_an_honest_race_is_settled_by_dismissing_again(team):
    old, new = team.admit("ci"), team.key("ci-new")

    def rotate():
        dismiss(team, "ci")
        team.cl("signer", "add", "ci", f"{new}.pub")

    race(team, lambda: team.revoke("bob", "--key", old), rotate)
    assert team.errors() == {"late-entry"}
    team.refuses(1, "tfvars").finds("late-entry").says("signer remove ci")
    team.refuses(1, "repair")
    dismiss(team, "ci").says("endorses", "revoke bob")
    assert team.emitted() == {sha1(1), sha1(2)}
    team.add("carol", 3, "--key", new)


def test_a_late_admission_needs_accepting(team):
    deputy, friend = team.admit("deputy", "admin"), team.key("friend")
    admit = ["signer", "add", "friend", f"{friend}.pub", "--role", "admin", "--key", deputy]
    race(team, lambda: team.cl(*admit), lambda: dismiss(team, "deputy"))
    late = (
        team.refuses(1, "signer", "remove", "deputy", "--yes")
        .finds("unaccepted")
        .says("--accept")
        .out.splitlines()[-1]
        .split()[0]
    )
    team.refuses(1, "signer", "remove", "deputy", "--yes", "--accept", late, "--key", friend)
    team.refuses(2, "signer", "remove", "deputy", "--yes", "--accept", "0" * 8)
    dismiss(team, "deputy", "--accept", late)
    team.cl("verify")


def test_starting_again_after_admins_dismissed_each_other(team):
    deputy, old_id = team.admit("deputy", "admin"), team.ledger_id()
    good = race(
        team,
        lambda: dismiss(team, "admin@example.com", "--key", deputy),
        lambda: dismiss(team, "deputy"),
    )
    team.refuses(1, "signer", "remove", "deputy", "--yes")
    new = team.using(CERTLEDGER_FILE="ledger-2.toml", CERTLEDGER_KEY=team.key("new"))
    new.cl("init", "--replaces", old_id)
    new.refuses(1, "import", "ledger.toml").finds("late-entry").says("--rev")
    new.cl("import", "ledger.toml", "--rev", good, "--yes")
    team.cl("diff").says("a new ledger")
    team.cl("hook", "install")
    new.commit()
    assert new.emitted() == {sha1(1)}
    assert (new.listed()[sha1(1)]["note"], new.listed()[sha1(2)]["external"]) == ("left", False)
