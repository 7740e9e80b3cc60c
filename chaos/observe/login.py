"""The tokens that a target's `login` gives its other calls."""

import threading
from collections import Counter
from collections.abc import Callable

from chaos.cluster.base import NoAnswer
from chaos.observe.answer import Answer, Unreadable
from chaos.observe.table import document, search
from chaos.spec.dump import to_data
from chaos.spec.patterns import Expression, truthy
from chaos.spec.placeholders import names_in
from chaos.spec.target import LOGIN, LOGIN_TOKEN, Target

_USUAL_PLACES = Expression("access_token || token")
_RAREST_LOGIN = 64


class Login:
    def __init__(
        self,
        target: Target,
        ask: Callable[[str], Answer],
        excerpt: Callable[[Answer], str],
        keep_secret: Callable[[str], None],
    ) -> None:
        """`ask` calls the operation on a node."""
        self._operation, self._ask, self._excerpt = target.operations[LOGIN], ask, excerpt
        self._issuers = target.callees(self._operation)
        self._keep_secret = keep_secret
        self._tokens: dict[str, str] = {}
        self.latest: str | None = None
        self.has_worked = False
        """Some token has been accepted, so a 403 may only mean that it has gone bad."""
        self._forbidden: Counter[tuple[str, str]] = Counter()
        """This counts how often each call on each node has ended in a 403."""
        self._locks = {node: threading.Lock() for node in target.nodes}
        self.is_placed = LOGIN_TOKEN in names_in(to_data([call for _, call in target.calls()]))
        """The target says where the token goes. Otherwise it is sent as a bearer token."""

    def held(self, node: str) -> str | None:
        return self._tokens.get(node)

    def note_forbidden(self, call: str, node: str) -> None:
        self._forbidden[call, node] += 1

    def may_cure_a_403(self, call: str, node: str) -> bool:
        """Logins that do not help get ever rarer, since a flood of them can lock the account."""
        count = self._forbidden[call, node]
        return self.has_worked and (count.bit_count() <= 1 or count % _RAREST_LOGIN == 0)

    def token(self, node: str, rejected: str | None = None) -> str:
        """The latest is tried first: where a user has one session, each login ends the last."""
        with self._locks[node]:
            if self._tokens.get(node) in (None, rejected):
                if (token := self.latest) is None or token == rejected:
                    token = self.latest = self._log_in(node)
                self._tokens[node] = token
            return self._tokens[node]

    def _log_in(self, node: str) -> str:
        """A node issues its own token if it can. Another's failure to is not held against it."""
        if node in self._issuers:
            return self._from(node)
        failure = "no node takes it"
        for issuer in self._issuers:
            try:
                return self._from(issuer)
            except NoAnswer as error:
                failure = f"{issuer}: {error}"
        raise Unreadable(f"login got no answer: {failure}")

    def _from(self, issuer: str) -> str:
        answer = self._ask(issuer)
        if answer.status == "failed":
            raise NoAnswer(f"login failed: {self._excerpt(answer)}")
        if answer.status == "refused":
            raise Unreadable(f"login was refused: {self._excerpt(answer)}")
        # From here on the answer is not shown, since a token is probably somewhere in it.
        operation, data = self._operation, document(self._operation, answer.body)
        if operation.when and not truthy(search(operation.when, data)):
            raise Unreadable("login was refused: its `when` does not hold")
        if operation.token or isinstance(data, dict):
            data = search(operation.token or _USUAL_PLACES, data)
        if type(data) not in (str, int) or data == "":
            raise Unreadable("the answer to login has no token; say where it is with `token`")
        self._keep_secret(str(data))
        return str(data)
