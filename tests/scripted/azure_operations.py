"""Azure's long operations and its other unkindnesses, in the shapes of Microsoft's recordings.

An action answers 202 with Location. An unfinished poll of that link also has Azure-AsyncOperation,
which tells only a status. A write has that link from the start.
"""

import base64
import itertools
import json
import time
from dataclasses import dataclass, field

from az_profile import ZERO

PLACE = f"/subscriptions/{ZERO}/providers/Microsoft.Network/locations/westeurope"
FAILED = {"code": "InternalServerError", "message": "An error occurred.", "details": []}


@dataclass
class Reply:
    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


def refusal(status, code, headers=None, message=None):
    error = {"code": code, "message": message or f"the mock says {code}"}
    return Reply(status, {"error": error}, headers or {})


@dataclass
class Operation:
    polls: int  # So many more find it unfinished.
    result: object  # None for a failure.

    def has_ended(self):
        self.polls -= 1
        return self.polls < 0


class Operations:
    def __init__(self, url):
        self.url = url  # Where the links point.
        self.polls = 1  # So many find each operation unfinished.
        self.retry_after = 0
        self.pages = 3  # A list comes in up to so many.
        self.running, self.further, self.numbers = {}, {}, itertools.count(1)

    def link(self, kind, number):
        return f"{self.url}{PLACE}/{kind}/{number}?api-version=2024-10-01"

    def begin(self, result, polls=None):
        number = str(next(self.numbers))
        self.running[number] = Operation(self.polls if polls is None else polls, result)
        return number

    def unfinished(self, number, *links):
        kinds = {"Location": "operationResults", "Azure-AsyncOperation": "operations"}
        headers = {name: self.link(kinds[name], number) for name in links}
        return headers | {"Retry-After": self.retry_after}

    def action(self, result):
        return Reply(202, None, self.unfinished(self.begin(result), "Location"))

    def paged(self, items, size=None):
        size = size or max(1, -(-len(items) // self.pages))
        page = {"value": items[:size]}
        if items[size:]:
            number = str(next(self.numbers))
            self.further[number] = self.paged(items[size:], size)
            page["nextLink"] = self.link("pages", number)
        return page

    def poll(self, kind, number):
        if kind == "pages":
            return Reply(200, self.further[number])
        operation = self.running[number]
        if not operation.has_ended():
            if kind == "operations":
                return Reply(200, {"status": "InProgress"}, self.unfinished(number))
            return Reply(202, None, self.unfinished(number, "Location", "Azure-AsyncOperation"))
        if operation.result is None:
            return Reply(
                200 if kind == "operations" else 500, {"status": "Failed", "error": FAILED}
            )
        if kind == "operations":
            return Reply(200, {"status": "Succeeded"})
        return Reply(200, operation.result, {"Location": self.link("operationResults", number)})


class Tokens:
    # az keeps no token of under five minutes, so it asks for a new one whenever it is run.
    SECONDS = 240

    def __init__(self):
        self.uses = 100  # A token also expires after so many requests.
        self.issued, self.numbers = {}, itertools.count()

    def issue(self, client):
        claims = {"oid": client, "tid": client, "appid": client, "jti": next(self.numbers)}
        parts = (json.dumps(part).encode() for part in ({"alg": "none"}, claims))
        token = "".join(base64.urlsafe_b64encode(part).decode().rstrip("=") + "." for part in parts)
        self.issued[token] = (client, time.monotonic() + self.SECONDS, iter(range(self.uses)))
        return token

    def refusal(self, authorization, tenant):
        token = authorization.removeprefix("Bearer ")
        if token not in self.issued:
            return refusal(401, "InvalidAuthenticationToken")
        client, end, uses = self.issued[token]
        if tenant not in (None, client):
            return refusal(401, "InvalidAuthenticationTokenTenant")
        if next(uses, None) is None or time.monotonic() > end:
            return refusal(401, "ExpiredAuthenticationToken")
        return None
