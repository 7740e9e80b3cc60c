"""This module tells our own trouble from a node's."""

import errno
import gzip
import io
import shutil
import ssl
from collections.abc import Iterator
from urllib.error import HTTPError, URLError

TOO_MANY_REQUESTS = 429
TURNED_AWAY = {
    401: "our credentials are not accepted",
    403: "our credentials are not accepted",
    407: "our credentials are not accepted",
    TOO_MANY_REQUESTS: "we are still over the rate limit",
}
"""These HTTP statuses point to a problem of ours, not of the node."""

_EXHAUSTED = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ENOBUFS)
_OUR_CERTIFICATE = ("ALERT_BAD_CERTIFICATE", "ALERT_CERTIFICATE_", "ALERT_UNKNOWN_CA")
_UNREACHABLE = (
    *(errno.EHOSTDOWN, errno.EHOSTUNREACH, errno.ENETDOWN, errno.ENETRESET, errno.ENETUNREACH),
    *(errno.ENOTCONN, errno.EPROTO),
)
_ABOUT_FILES = (
    *(FileExistsError, FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError),
    *(gzip.BadGzipFile, io.UnsupportedOperation, shutil.Error),
)


def own_trouble(error: BaseException) -> str | None:
    """Says what went wrong on our side, or returns None if the failure was not ours."""
    for cause in _causes(error):
        if isinstance(cause, MemoryError):
            return "we ran out of memory"
        if isinstance(cause, ssl.SSLCertVerificationError):
            return f"we cannot verify the node's certificate: {cause}"
        if isinstance(cause, ssl.SSLError):
            if any(alert in str(cause) for alert in _OUR_CERTIFICATE):
                return f"our certificate is not accepted: {cause}"
        elif isinstance(cause, OSError) and cause.errno in _EXHAUSTED:
            return f"we ran out of descriptors or memory: {cause.strerror}"
    return None


def is_about_the_node(error: OSError) -> bool:
    """Tells whether an adapter's error says that the node did not answer."""
    if isinstance(error, ConnectionError | TimeoutError | URLError):
        return True
    if isinstance(error, _ABOUT_FILES) or error.filename is not None:
        return False
    from_the_kernel = type(error) is OSError and isinstance(error.errno, int)
    return not from_the_kernel or error.errno in _UNREACHABLE


def http_status(error: OSError) -> int:
    """Returns the HTTP status in an error of urllib or requests, or 0."""
    if isinstance(error, HTTPError):
        return error.code
    return getattr(getattr(error, "response", None), "status_code", None) or 0


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        # `raise ... from None` only hides the context from tracebacks.
        error = error.__cause__ or error.__context__
