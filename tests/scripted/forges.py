"""Stand-ins for the three forges' runners, which run a pipeline's own jobs and steps.

Each reads the YAML's conditions, variables, environments and scripts. It does the checkout itself,
and takes Terraform from the PATH. Anything that it does not understand is an error.
"""

import base64
import itertools
import os
import re
import shutil
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import yaml
from git_host import BOT_TOKEN, FORKS_TOKEN, ID_TOKEN, JOB_TOKEN, PROJECT
from harness import ROOT, TOOLS


@dataclass
class Event:
    kind: str  # push, manual, schedule, request or queue
    branch: str = "main"
    from_fork: bool = False
    in_parent: bool = False  # On GitLab, a member runs a fork's pipeline in the project itself.
    mass: bool = False
    revoke: str = ""
    ticket: str = ""

    @property
    def is_review(self):
        return self.kind in ("request", "queue")


@dataclass
class Job:
    passed: bool = True
    queue: str | None = None  # The jobs of one queue take turns.
    text: str = ""  # Its log, and then its summary.


def evaluate(expression, name_pattern, value_of, **functions):
    """All three have C's operators, strings and calls, which Python can evaluate."""

    def translate(match):
        if match["name"]:
            return repr(value_of(match["name"]))
        return {"&&": " and ", "||": " or ", "and(": "all_of("}.get(match[0], match[0])

    tokens = rf"""(?P<name>{name_pattern})|'[^']*'|"[^"]*"|&&|\|\||\w+\("""
    return eval(re.sub(tokens, translate, expression.strip()), {"__builtins__": {}}, functions)


class Forge:
    """`machine` has no certledger and no credentials. `logins` are the variables for the gateways."""

    REVIEW_LOGIN = {}
    PUSH_SECRET = "CERTLEDGER_PUSH_TOKEN"

    def __init__(self, text, host, machine, ledger_id, signing_key, logins):
        self.pipeline, self.host, self.machine = yaml.safe_load(text), host, machine
        self.ledger_id, self.signing_key, self.logins = ledger_id, signing_key, logins
        self.shows_plans = False
        host.merge_message = self.MERGE_MESSAGE
        self.cancels_when = (
            None  # A function. Once it is true, the running script is cancelled, once.
        )
        self.numbers = itertools.count()

    def head(self, form):
        return self.host.bare.git("log", "-1", f"--format={form}", "main")

    def variables(self, event):
        if event.from_fork and not event.in_parent:
            return {}
        plans = {"CERTLEDGER_REVIEW_PLANS": "true"} if self.shows_plans else {}
        return {"CERTLEDGER_ID": self.ledger_id} | plans

    def secrets(self, environment, event):
        if environment is None:
            return {}
        assert not event.from_fork, "a fork's job asks for an environment"
        if environment == "vpn-review":
            return self.stored(self.logins | self.REVIEW_LOGIN)
        assert environment == "vpn" and not event.is_review, "a branch asks for main's environment"
        return self.stored(self.logins | {"CERTLEDGER_SIGNING_KEY": self.signing_key}) | {
            self.PUSH_SECRET: BOT_TOKEN
        }

    def stored(self, secrets):
        """As a job gets them."""
        return secrets

    def new_runner(self):
        runner = self.machine.at(f"runner-{next(self.numbers)}")
        if "AZURE_CONFIG_DIR" in runner.env:
            az = shutil.copytree(runner.env["AZURE_CONFIG_DIR"], runner / "az")
            runner = runner.using(AZURE_CONFIG_DIR=az)
        return runner.using(HOME=runner.at("home").path)

    def check_out(self, runner, url, revision, is_deep, token=None):
        assert is_deep, "a shallow checkout has no history to check"
        work = runner.at("work")
        work.git("init", "-q")
        work.git("remote", "add", "origin", url)
        if token:
            login = base64.b64encode(f"user:{token}".encode()).decode()
            work.git("config", "http.extraheader", f"Authorization: Basic {login}")
        work.git("fetch", "-q", "origin")
        if revision == "main":
            work.git("checkout", "-q", "-B", "main", "origin/main")
        else:
            work.git("fetch", "-q", "origin", revision)
            work.git("checkout", "-q", "--detach", "FETCH_HEAD")
        return work

    def run_script(self, job, place, *command):
        log = self.machine / "log"
        with log.open("wb") as out:
            shell = place.start(
                "env", "--default-signal", *command, stdout=out, stderr=subprocess.STDOUT
            )
        deadline = time.monotonic() + 300
        try:
            while shell.poll() is None:
                assert time.monotonic() < deadline, log.read_text()
                if self.cancels_when and self.cancels_when():
                    self.cancels_when = None
                    self.cancel(shell)
                time.sleep(0.05)
        finally:
            if shell.poll() is None:
                os.killpg(shell.pid, signal.SIGKILL)
        text = log.read_text()
        assert not any(secret in text for secret in ("PRIVATE KEY", BOT_TOKEN, ID_TOKEN)), text
        job.text += text
        job.passed &= shell.wait() == 0

    def cancel(self, shell):
        shell.send_signal(signal.SIGINT)

    def revision(self, event):
        return self.host.trial_merge(event.branch) if event.is_review else "refs/heads/main"


class GitHub(Forge):
    MERGE_MESSAGE = "Merge pull request #7 from team/{branch}"
    PUSH_SECRET = "CERTLEDGER_DEPLOY_KEY"

    def expand(self, value, context):
        if isinstance(value, dict):
            return {key: self.expand(each, context) for key, each in value.items()}
        return re.sub(r"\$\{\{(.*?)\}\}", lambda m: str(self.value(m[1], context)), str(value))

    def value(self, expression, context):
        def value_of(name):
            known = name in context or name.startswith(("vars.", "secrets.", "inputs."))
            assert known, name
            return context.get(name, "")

        return evaluate(
            expression, r"\w+(?:\.\w+)+", value_of, format=str.format, always=lambda: True
        )

    def run(self, event):
        """The jobs that the event starts, by name, once they have ended."""
        name = {
            "request": "pull_request",
            "queue": "merge_group",
            "manual": "workflow_dispatch",
        }.get(event.kind, event.kind)
        # YAML 1.1 reads the key "on" as true.
        assert name in self.pipeline[True]
        base = self.host.bare.git("rev-parse", "main")
        context = {f"vars.{key}": value for key, value in self.variables(event).items()} | {
            "github.event_name": name,
            "github.ref": "refs/pull/1/merge" if event.is_review else "refs/heads/main",
            "github.base_ref": "main" if event.kind == "request" else "",
            "github.repository": PROJECT,
            "github.event.pull_request.head.repo.full_name": "a/fork"
            if event.from_fork
            else PROJECT,
            "github.event.merge_group.base_sha": base if event.kind == "queue" else "",
            "github.event.head_commit.committer.email": self.head("%ce") * (event.kind == "push"),
            "github.sha": base,
            "github.server_url": self.host.address,
            "inputs.ticket": event.ticket,
            "github.run_id": next(self.numbers) + 1,
            "inputs.allow_mass_revoke": event.mass,
            "inputs.revoke": event.revoke,
            "inputs.reason": self.pipeline[True]["workflow_dispatch"]["inputs"]["reason"][
                "default"
            ],
        }
        jobs = {}
        for key, job in self.pipeline["jobs"].items():
            waits = "needs" in job and "always()" not in job["if"]
            if self.value(job["if"], context) and (not waits or jobs[job["needs"]].passed):
                secrets = self.secrets(job.get("environment"), event)
                own = context | {f"secrets.{key}": value for key, value in secrets.items()}
                jobs[self.expand(job.get("name", key), own)] = self.run_job(job, event, own)
        return jobs

    def run_job(self, definition, event, context):
        runner, job = self.new_runner(), Job()
        summary, added = runner.write("summary", ""), runner.write("path", "")
        runner = runner.using(
            GITHUB_STEP_SUMMARY=summary,
            GITHUB_PATH=added,
            GITHUB_ENV=runner.write("env", ""),
            GITHUB_SERVER_URL=self.host.address,
            RUNNER_TEMP=runner.path,
            **self.expand(self.pipeline["env"] | definition.get("env", {}), context),
        )
        if definition.get("permissions", {}).get("id-token") == "write":
            runner = runner.using(
                ACTIONS_ID_TOKEN_REQUEST_URL=f"{self.host.address}/oidc?api-version=2.0",
                ACTIONS_ID_TOKEN_REQUEST_TOKEN=JOB_TOKEN,
            )
        job.queue = self.expand(definition.get("concurrency", ""), context) or None
        bash = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]
        defaults = self.pipeline["defaults"]["run"]
        assert defaults["shell"] == "bash"
        for step in definition["steps"]:
            condition = step.get("if", "''==''")
            if not self.value(condition, context) or not (job.passed or "always()" in condition):
                continue
            action, given = step.get("uses", "").split("@")[0], step.get("with", {})
            given = self.expand(given, context)
            if action == "actions/checkout":
                keeps = given.get("persist-credentials") != "False"
                token = given.get("ssh-key", JOB_TOKEN) if keeps else None
                revision = given.get("ref") or self.revision(event)
                self.check_out(
                    runner, self.host.url(), revision, given["fetch-depth"] == "0", token
                )
            elif action == "OWNER/NAME":
                (install,) = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
                inputs = {f"inputs.{key}": value for key, value in given.items()}
                env = self.expand(install["env"], inputs | {"github.action_repository": action})
                self.run_script(job, runner.using(**env), *bash, install["run"])
            elif action == "hashicorp/setup-terraform":
                assert given["terraform_wrapper"] == "False" and given["terraform_version"]
                added.write_text(f"{added.read_text()}{TOOLS / 'bin'}\n")
            else:
                path = ":".join([*reversed(added.read_text().splitlines()), runner.env["PATH"]])
                exported = (
                    line.split("=", 1) for line in (runner / "env").read_text().splitlines()
                )
                place = runner.using(**dict(exported)).using(
                    PATH=path, **self.expand(step.get("env", {}), context)
                )
                place = place.at(f"work/{defaults['working-directory']}")
                self.run_script(job, place, *bash, step["run"])
        job.text += summary.read_text()
        return job


class GitLab(Forge):
    MERGE_MESSAGE = "Merge branch '{branch}' into 'main'\n\nSee merge request team/infra!7"
    REVIEW_LOGIN = {"ARM_CLIENT_SECRET": "mock"}

    def stored(self, secrets):
        # A variable of the type File is a path, and anyone on the runner may read the file.
        names = (name for name in secrets if name.endswith(("_KEY", "_HOSTS")))
        files = {name: self.machine.write(name, secrets[name].rstrip("\n")) for name in names}
        for file in files.values():
            file.chmod(0o666)
        return secrets | files

    def run(self, event):
        origin = "a/fork" if event.from_fork else PROJECT
        project = PROJECT if event.in_parent else origin
        if project != PROJECT:
            self.host.place.git("clone", "-q", "--bare", self.host.bare.path, f"{project}.git")
        source = "merge_request_event" if event.is_review else event.kind.replace("manual", "web")
        env = self.pipeline["variables"] | self.variables(event)
        env |= {
            "REVOKE": event.revoke or env["REVOKE"]["value"],
            "REASON": env["REASON"]["value"],
            "TICKET": event.ticket or env["TICKET"]["value"],
            "CI_COMMIT_SHA": self.head("%H"),
            "CI_COMMIT_AUTHOR": self.head("%an <%ae>"),
            "CI_JOB_URL": f"{self.host.address}/{project}/-/jobs/1",
            "CI_PIPELINE_SOURCE": source,
            "CI_DEFAULT_BRANCH": "main",
            "CI_PROJECT_PATH": project,
            "CI_PROJECT_URL": f"{self.host.address}/{project}",
            "CI_REPOSITORY_URL": self.host.url(
                JOB_TOKEN if project == PROJECT else FORKS_TOKEN, project
            ),
        }
        if event.is_review:
            env["CI_MERGE_REQUEST_TARGET_BRANCH_NAME"] = "main"
            env["CI_MERGE_REQUEST_PROJECT_PATH"] = PROJECT
            env["CI_MERGE_REQUEST_SOURCE_PROJECT_PATH"] = origin
        else:
            env["CI_COMMIT_BRANCH"] = "main"
        jobs = {}
        for name, own in self.pipeline.items():
            if name in ("workflow", "variables", "default") or name.startswith("."):
                continue
            base = self.pipeline.get(own.get("extends"), {})
            job = self.pipeline["default"] | base | own
            job["variables"] = base.get("variables", {}) | own.get("variables", {})
            (rule,) = job["rules"]
            if not evaluate(rule["if"], r"\$\w+", lambda name: env.get(name[1:])):
                continue
            # Someone starts the plan whenever it is offered, and the mass removal only on purpose.
            if not event.is_review and event.mass != ((job | rule).get("when") == "manual"):
                continue
            if all(jobs[needed].passed for needed in job.get("needs", [])):
                jobs[name.removesuffix("-mass-removal")] = self.run_job(job, event, env)
        return jobs

    def run_job(self, definition, event, env):
        runner, job = self.new_runner(), Job()
        job.queue = definition.get("resource_group")
        environment = definition.get("environment")
        if isinstance(environment, dict):
            environment = environment["name"]
        revision = self.revision(event) if event.kind == "queue" else f"refs/heads/{event.branch}"
        work = self.check_out(runner, env["CI_REPOSITORY_URL"], revision, env["GIT_DEPTH"] == "0")
        work = work.using(
            **dict.fromkeys(definition.get("id_tokens", ()), ID_TOKEN),
            CI_PROJECT_DIR=work.path,
            **env | definition.get("variables", {}) | self.secrets(environment, event),
        )
        bash = ["bash", "--noprofile", "-eo", "pipefail", "-c"]
        script = definition["before_script"] + definition["script"]
        self.run_script(job, work, *bash, "\n".join(script))
        self.run_script(job, work, *bash, "\n".join(definition["after_script"]))
        return job

    def cancel(self, shell):
        os.killpg(shell.pid, signal.SIGTERM)


class AzurePipelines(Forge):
    MERGE_MESSAGE = "Merged PR 7: {branch}"

    def stored(self, secrets):
        return {name: " ".join(each.splitlines()) for name, each in secrets.items()}

    def run(self, event):
        reason = {"push": "IndividualCI", "manual": "Manual", "schedule": "Schedule"}
        variables = self.variables(event) | self.pipeline["variables"]
        variables |= {
            "Build.Reason": reason.get(event.kind, "PullRequest"),
            "Build.SourceBranch": "refs/pull/1/merge" if event.is_review else "refs/heads/main",
            "Build.SourceVersion": self.head("%H"),
            "Build.BuildId": "1",
            "System.AccessToken": JOB_TOKEN,
            "System.OidcRequestUri": f"{self.host.address}/oidc",
            "System.PullRequest.IsFork": str(event.from_fork),
            "System.PullRequest.TargetBranch": "refs/heads/main",
        }
        if self.shows_plans:
            variables["reviewPlans"] = "true"
        jobs = {}
        parameters = {each["name"]: each["default"] for each in self.pipeline["parameters"]}
        parameters["allowMassRevoke"] = str(event.mass)
        parameters["revoke"] = event.revoke or parameters["revoke"]
        parameters["ticket"] = event.ticket or parameters["ticket"]

        def value(expression):
            return evaluate(
                expression,
                r"variables\['[\w.]+'\]|parameters\.\w+",
                lambda name: variables[name[11:-2]] if "[" in name else parameters[name[11:]],
                eq=lambda a, b: a.lower() == b.lower(),
                ne=lambda a, b: a.lower() != b.lower(),
                all_of=lambda *all_: False not in all_,
                lower=str.lower,
                replace=str.replace,
                succeeded=lambda: all(job.passed for job in jobs.values()),
                succeededOrFailed=lambda: True,
            )

        for item in self.pipeline["stages"]:
            ((condition, (stage,)),) = item.items()
            if not value(condition[len("${{ if") : -2]):
                continue
            if not value(stage.get("condition", "succeeded()")):
                continue
            group, *locked = [each["group"] for each in stage.get("variables", ())] or [None]
            for job in stage["jobs"]:
                own = variables | self.secrets(group, event)
                jobs[job["job"]] = self.run_job(job, event, own, value)
                jobs[job["job"]].queue = locked[0] if locked else None
        return jobs

    def run_job(self, definition, event, variables, value):
        def expand(text):
            text = re.sub(r"\$\{\{(.*?)\}\}", lambda m: value(m[1]), text)
            return re.sub(r"\$\(([\w.]+)\)", lambda m: variables.get(m[1], m[0]), text)

        runner, job = self.new_runner(), Job()
        # A secret reaches a script only where the step asks for it.
        env = {
            name.upper().replace(".", "_"): expand(each)
            for name, each in variables.items()
            if not name.endswith(("_SECRET", "_KEY", "_TOKEN", "AccessToken"))
        }
        runner = runner.using(AGENT_TEMPDIRECTORY=runner.path, **env)
        for step in definition["steps"]:
            if "checkout" in step:
                token = JOB_TOKEN if step.get("persistCredentials") else None
                url, revision = self.host.url(), self.revision(event)
                self.check_out(runner, url, revision, step["fetchDepth"] == 0, token)
            elif step.get("task") == "TerraformInstaller@1":
                runner = runner.using(PATH=f"{runner.env['PATH']}:{TOOLS / 'bin'}")
            elif step.get("task") == "AzureCLI@2":
                task = runner.using(AZURESUBSCRIPTION_SERVICE_CONNECTION_ID="connection")
                said = task.run("bash", "-c", expand(step["inputs"]["inlineScript"])).out
                runner = runner.using(**dict(re.findall(r"variable=(\w+)\](.*)", said)))
            elif job.passed or step.get("condition") == "always()":
                own = {name: expand(each) for name, each in step.get("env", {}).items()}
                place = runner.at("work").using(**own)
                self.run_script(job, place, "bash", "--noprofile", "-c", expand(step["bash"]))
        for path in re.findall(r"^##vso\[task.uploadsummary\](.*)", job.text, re.MULTILINE):
            job.text += Path(path).read_text()
        return job


FORGES = {"github": GitHub, "gitlab": GitLab, "azure-pipelines": AzurePipelines}
