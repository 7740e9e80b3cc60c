"""The two ways in which a request can fail."""


class Refused(Exception):
    """The request is wrong and changed nothing."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class Unavailable(Exception):
    """This node cannot answer now. A change that was asked for may still have been made."""


class Standby(Unavailable):
    """This controller does not hold the lease."""

    def __init__(self) -> None:
        super().__init__("standby")
