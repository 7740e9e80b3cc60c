"""This module follows the pages of one answer: what to ask for next, and when to stop."""

from urllib.parse import urlencode

from chaos.cluster.http import Response
from chaos.observe.answer import Unreadable
from chaos.observe.table import decode, search
from chaos.spec.calls import Paging
from chaos.spec.patterns import Expression
from chaos.spec.placeholders import as_text


class Pages:
    def __init__(self, paging: Paging | None, path: str, items: Expression | None) -> None:
        self._paging, self._path, self._items = paging, path, items
        self.bodies: list[bytes] = []
        self._rows = self._total = 0
        self._last_rows: object = None
        self.next_path: str | None = path
        if paging and paging.by != "token":
            self._ask_for(paging, self._position(paging))

    @property
    def may_be_past_the_end(self) -> bool:
        """Tells whether a 404 may only mean that there is no page after the last."""
        return bool(self._paging and self._paging.by == "page" and self.bodies)

    def add(self, response: Response) -> None:
        self.bodies.append(response.body)
        self.next_path, paging = None, self._paging
        if paging is None:
            return
        if paging.by == "token":
            if token := _token(paging, response):
                self._ask_for(paging, token)
        elif self._may_have_more(paging, decode(response.body)):
            self._ask_for(paging, self._position(paging))

    def whole(self) -> list[bytes]:
        if self._rows < self._total:
            said = f"the pages ended after {self._rows:,} of {self._total:,} rows"
            raise Unreadable(f"{said}; if that lasts, check paging's `first`")
        return self.bodies

    def _may_have_more(self, paging: Paging, page: object) -> bool:
        """Tells whether to ask for more. A short page may not be the last, as servers cap sizes."""
        where = paging.rows or self._items
        rows = search(where, page) if where else page
        if rows is not None and not isinstance(rows, list):
            raise Unreadable("paging finds no list of rows in the answer")
        if rows and rows == self._last_rows:
            raise Unreadable(
                f"two pages are the same: check `param: {paging.param}`, or add `total`"
            )
        self._rows, self._last_rows = self._rows + len(rows or ()), rows
        if not (rows and paging.total):
            return bool(rows)
        if type(total := search(paging.total, page)) is not int:
            raise Unreadable(f"`total: {paging.total}` finds no whole number in the answer")
        self._total = total
        return self._rows < total

    def _position(self, paging: Paging) -> int:
        if paging.by == "offset":
            return (paging.first or 0) + self._rows
        return (1 if paging.first is None else paging.first) + len(self.bodies)

    def _ask_for(self, paging: Paging, value: str | int) -> None:
        query = urlencode({paging.param: value})
        self.next_path = f"{self._path}{'&' if '?' in self._path else '?'}{query}"


def _token(paging: Paging, response: Response) -> str:
    if paging.token:
        token = search(paging.token, decode(response.body))
        return "" if token is False else as_text(token)
    return response.headers.get(paging.header or "", "")
