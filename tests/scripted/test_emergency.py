"""`revoke --now`, evidence, and what `apply` does after a failed update or beside an `enforce`."""

import shutil
import time

import pytest
from deployment import OnAzure

pytestmark = pytest.mark.slow_terraform


@pytest.fixture
def team(repo, azure):
    made = OnAzure(repo, azure, "abcde")
    made.place = azure.sign_in(made.place)
    made.place.cl("apply", "--yes")
    made.place.commit()
    return made


def deployments(place):
    events = place.cl("report", "--since", "2020-01-01", "--format", "json").json["events"]
    return {each["name"]: each["deployment"] for each in events if each["event"] == "lost"}


def test_a_stolen_laptop_is_shut_out_while_main_is_broken(team, azure):
    place, first = team.place, team.held()
    # A colleague gave a a new key, and the ledger has not seen it.
    team.set(users=team.variables["users"] | {"a": 2})
    team.apply()
    stolen = team.held()["a"]
    place.write("broken.tf", "resource {\n")
    place.commit()
    place.write(".certledger.toml", f'gateway-id = ["{azure.gateway()["id"]}"]\n')
    time.sleep(1)  # In one second, nothing could show which came first.
    words = ["certledger", "revoke", "a", "--now", "--commit", "--reason", "keyCompromise"]
    status, screen = place.on_terminal(words, ("[y/N]", "y\n"))
    assert status == 3 and screen.count("[y/N]") == 1 and "state-unseen" in screen, screen
    assert azure.revoked() == [first["a"]] and "Revoke a" in place.git("log", "-1", "--format=%s")

    place.write("broken.tf", 'output "x" { value = var.undeclared }\n')
    result = place.cl("revoke", "a", "--now", "--yes", "--reason", "keyCompromise").says(stolen[:8])
    assert azure.revoked() == sorted([first["a"], stolen])
    assert deployments(place) == {"a": "deployed"}
    assert place.cl("status", "--format", "json").json["not_deployed"] == []

    (place / "broken.tf").unlink()
    writes = azure.writes
    (rekey,) = [line for line in result.text.splitlines() if "-replace=" in line]
    place.run("sh", "-c", rekey.replace(" -- ", " --yes -- ")).says("Returned: a\n")
    assert azure.writes == writes and team.held()["a"] not in place.emitted()


def test_a_failed_update_is_repaired_or_fails_the_next_apply(team, azure):
    place, held = team.place, team.held()
    without_az = place.using(AZURE_CONFIG_DIR=place.at("../no-login").path)
    team.set(users=dict.fromkeys("bcde", 1))
    azure.failures = 1
    without_az.cl("apply", "--yes", status=1).finds("terraform-failed")
    assert azure.revoked() == [held["a"]] and deployments(place) == {"a": "failed"}
    place.cl("status").finds("gateway-failed").says("Not known to be deployed")
    # Terraform has nothing to do now, and only the gateway itself can tell whether that is right.
    without_az.cl("apply", "--yes", status=3).finds("no-login").says("az login")
    assert "gateway-failed" in place.errors("plan", "--check")
    place.cl("apply", "--yes").says("refuses 1")
    assert azure.gateway()["properties"]["provisioningState"] == "Succeeded"
    assert deployments(place) == {"a": "deployed"}

    # Without az, an apply is evidence of the list, but not of the sessions.
    place.revoke("b")
    place.cl("status").says("Not known to be deployed", held["b"][:8])
    without_az.cl("apply", "--yes", status=3).finds("no-login").says(
        "Left: b\n", "sessions = false"
    )
    assert deployments(place) == {"a": "deployed", "b": "deployed"}
    place.write(".certledger.toml", "sessions = false\n")
    without_az.cl("apply", "--yes").says("not looked at")


def test_an_apply_loses_no_revocation_that_someone_else_makes_meanwhile(team, azure):
    place, held = team.place, team.held()
    team.set(users=dict.fromkeys("bcde", 1))
    place.cl("plan", "--out", "plan.bin")
    colleague = place.clone("colleague")
    shutil.copytree(place / ".terraform", colleague / ".terraform", symlinks=True)
    words = ["revoke", held["b"], "--now", "--yes", "--gateway-id", azure.gateway()["id"]]
    colleague.cl(*words, status=3).finds("state-unseen")
    place.refuses(1, "apply", "plan.bin", "--yes").finds("stale-plan").says(held["b"][:8])
    assert azure.revoked() == [held["b"]]

    def revoke_meanwhile():
        azure.server.may_update = lambda: True
        place.revoke("c")
        return True

    azure.server.may_update = revoke_meanwhile
    place.cl("apply", "--yes")

    assert azure.revoked() == sorted(held[name] for name in "abc")
