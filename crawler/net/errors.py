"""What an exception from aiohttp or a socket says about the site, or about this machine."""

import errno
import os

import aiohttp

from classifier.state import State
from crawler.net.reply import Cause, Failure, FetchError, Overload, Stage
from crawler.net.tls import CertificateError, HandshakeError

_OUR_FAULT = {errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM, errno.EADDRINUSE}
_CONNECT_CAUSES = {
    errno.ECONNREFUSED: Cause.CONNECTION_REFUSED,
    **dict.fromkeys((errno.ENETUNREACH, errno.EHOSTUNREACH, errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT), Cause.NO_ROUTE),
}
REQUEST_ERRORS = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, HandshakeError, OSError, ValueError)


def explained(error: Exception, address: str, timeout: float) -> FetchError | Overload:
    def failure(reason: str, stage: Stage, cause: Cause, state: State = State.UNREACHABLE) -> FetchError:
        return FetchError(Failure(state, reason, stage, ip=address, cause=cause))

    number = getattr(error, "errno", None) or 0
    words = os.strerror(number).lower() if number > 0 else "no connection"
    match error:
        case CertificateError():
            return failure("its certificate is not valid", Stage.TLS, Cause.BAD_CERTIFICATE)
        case HandshakeError():
            return failure("the TLS handshake failed", Stage.TLS, Cause.HANDSHAKE)
        case OSError() if number in _OUR_FAULT:
            return Overload()
        case TimeoutError():
            return failure(f"timed out after {timeout:g} s", Stage.SENT, Cause.TIMEOUT)
        case aiohttp.ClientHttpProxyError():
            state = State.FILTERED if error.status == 403 else State.UNREACHABLE
            return failure(f"the proxy answered {error.status}", Stage.CONNECT, Cause.OTHER, state)
        case aiohttp.ClientConnectorError():
            return failure(f"the proxy could not be reached: {words}", Stage.CONNECT, Cause.OTHER)
        case aiohttp.ClientResponseError():
            return failure("the reply is not valid HTTP", Stage.SENT, Cause.BAD_SYNTAX)
        case OSError() if number in _CONNECT_CAUSES:
            return failure(words, Stage.CONNECT, _CONNECT_CAUSES[number])
        case OSError() if number in (errno.EACCES, errno.EPERM):  # a firewall on this machine
            return failure(words, Stage.CONNECT, Cause.OTHER)
    return failure("the server closed the connection without a reply", Stage.SENT, Cause.DISCONNECTED)
