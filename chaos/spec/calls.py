"""This module models a target's calls to its nodes: observations to poll, and operations."""

import re
from typing import Annotated, Any, Literal

from chaos.spec.model import Model
from chaos.spec.patterns import Expression, Regex
from chaos.spec.placeholders import names_in
from chaos.spec.steps import JobState, Selector
from chaos.spec.units import Seconds


class Tls(Model):
    """HTTPS. Paths are from this file."""

    verify: Annotated[bool, "Check the node's certificate."] = True
    ca: Annotated[str | None, "The authority's certificate. Default: the system's."] = None
    cert: Annotated[str | None, "Our client certificate."] = None
    key: Annotated[str | None, "Its private key."] = None
    server_name: Annotated[str, "The name in the node's certificate."] = "${node}"


class Paging(Model):
    """Asks again until an answer has no token, or no rows."""

    param: Annotated[str, "The query parameter that takes the token, offset or page number."]
    token: Annotated[Expression | None, "Where the next token is in the answer."] = None
    header: Annotated[str | None, "Or the response header that holds it."] = None
    by: Annotated[Literal["token", "offset", "page"], "What `param` takes."] = "token"
    first: Annotated[int | None, "The first offset or page number. Default: 0, and 1."] = None
    rows: Annotated[Expression | None, "Where a page's rows are. Default: `items`."] = None
    total: Annotated[Expression | None, "Where the number of all rows is."] = None


class Http(Model):
    """A request to the node, on a path that no fault touches."""

    port: Annotated[str, "The name of one of the node's ports."]
    path: Annotated[str, "The path and query."] = "/"
    method: Annotated[Literal["GET", "POST", "PUT", "PATCH", "DELETE"], "The method."] = "GET"
    headers: Annotated[dict[str, str], "Take secrets from ${env.NAME}."] = {}
    json: Annotated[Any, "A body, sent as JSON."] = None
    body: Annotated[str | None, "A body, sent as it is."] = None
    tls: Annotated[Tls | bool, "Use HTTPS."] = False
    paging: Annotated[Paging | None, "How to get the next page."] = None


class Call(Model, kw_only=True):
    http: Annotated[Http | None, "Ask over HTTP."] = None
    exec: Annotated[list[str] | None, "Or run this argument list inside the node."] = None
    adapter: Annotated[str | None, "Or call Python: file.py, or file.py:function."] = None
    user: Annotated[str | None, "The user that `exec` runs as, on Compose."] = None
    input: Annotated[str | None, "Standard input for `exec`."] = None
    folder: Annotated[str, "Where `exec` runs on the local runtime, from this file."] = "."
    lines: Annotated[Regex | None, "Read text: each line must match; groups are fields."] = None
    when: Annotated[Expression | None, "The answer counts only if this holds."] = None
    timeout: Annotated[Seconds, "After this long the outcome is unknown."] = Seconds(5)

    @property
    def placeholders(self) -> set[str]:
        http = self.http
        request = [http.path, http.json, http.body, http.headers] if http else []
        return set(names_in([self.exec, self.input, request]))


class Observation(Call):
    """Something to poll."""

    nodes: Annotated[str | list[str], "Whom to ask: nodes, groups, all or leader."] = "all"
    every: Annotated[Seconds, "The time from one poll's start to the next."] = Seconds(1)
    standby: Annotated[Regex | None, "Marks the answer of a live follower with no view."] = None
    items: Annotated[Expression | None, "Where the rows are. Default: the whole answer."] = None
    fields: Annotated[dict[str, Expression], "How to get each field from a row."] = {}
    states: Annotated[dict[str, str], "What each raw state means."] = {}
    forgets: Annotated[bool, "Finished jobs may never be seen."] = False
    format: Annotated[
        Literal["go", "python", "json", "prometheus"] | None, "The format of tasks or metrics."
    ] = None
    proc: Annotated[str | None, "For tasks: read the native threads of this process."] = None

    @property
    def names(self) -> list[str]:
        return [self.nodes] if isinstance(self.nodes, str) else self.nodes

    @property
    def named_fields(self) -> list[str]:
        """Lists the fields that the observation maps, and the named groups of `lines`."""
        return [*self.fields, *re.compile(self.lines or "").groupindex]


class Operation(Call):
    """Something to ask of the system."""

    nodes: Annotated[Selector, "Whom to ask; `owner` is the job's authority."] = "owner"
    id: Annotated[Expression | None, "For submit: where the job's id is in the answer."] = None
    token: Annotated[Expression | None, "For login: where the token is in the answer."] = None
    applies_to: Annotated[list[JobState], "The job states in which it is valid."] = []
    stops: Annotated[Selector | None, "The nodes that exit on purpose."] = None
    undo: Annotated[str | None, "The operation that undoes it. That makes it a fault."] = None

    @property
    def can_fail_jobs(self) -> bool:
        return bool(self.adapter or {"job.exit", "job.fails"} & self.placeholders)

    @property
    def sets_the_runtime(self) -> bool:
        return bool({"job.runtime", "job.seconds", "job.whole_seconds"} & self.placeholders)

    @property
    def acts_on_a_job(self) -> bool:
        return any(name.startswith("job.") for name in self.placeholders)
