"""TLS over a plain transport. The event loop's own would give each connection a buffer of 256 KB."""

import asyncio
import ssl
from contextlib import suppress
from enum import IntEnum
from ipaddress import ip_address
from typing import Any

from classifier.domains import bare, is_address

_RECORD = 1 << 14


class Handshake(IntEnum):
    """The ways to begin TLS, in the order of trying."""

    QUICK = 0  # offers only the curve P-256, which nearly every server has, and which costs OpenSSL the least
    FULL = 1
    PERMISSIVE = 2  # any certificate, and old versions and ciphers


def context_for(handshake: Handshake) -> ssl.SSLContext:
    if handshake is Handshake.PERMISSIVE:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
        context.set_ciphers("ALL:!aNULL:@SECLEVEL=0")
        context.options |= getattr(ssl, "OP_LEGACY_SERVER_CONNECT", 4)  # the name is new in Python 3.12
        return context
    context = ssl.create_default_context()
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # stricter than browsers, and only in newer Pythons
    if handshake is Handshake.QUICK:
        context.set_ecdh_curve("prime256v1")
    return context


def names_host(certificate: dict[str, Any], host: str) -> bool:
    """Whether a certificate, valid or not, is meant for the host or its `www.` twin."""
    names = [name for kind, name in certificate.get("subjectAltName", ()) if kind in ("DNS", "IP Address")]
    # Home-made certificates often have only a common name.
    names = names or [name for part in certificate.get("subject", ()) for key, name in part if key == "commonName"]
    if is_address(host):
        for name in names:
            with suppress(ValueError):
                if ip_address(name.strip()) == ip_address(host):
                    return True
        return False
    twins = {host, bare(host), f"www.{bare(host)}"}
    wildcards = {f"*.{twin.partition('.')[2]}" for twin in twins if twin.count(".") > 1}
    return any(name.lower().rstrip(".") in twins | wildcards for name in names)


class HandshakeError(Exception):
    """The server was reached, and no TLS session came of it."""


class CertificateError(HandshakeError):
    """The server's certificate did not pass."""


class TlsTransport(asyncio.BufferedProtocol, asyncio.Transport):
    """The protocol of a TCP transport, and the transport of an HTTP protocol.

    Whatever arrives is decrypted and passed on at once, so all of a loop's connections can share one `buffer`.
    """

    def __init__(self, context: ssl.SSLContext, host: str, protocol: asyncio.Protocol, buffer: memoryview) -> None:
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_hostname=host.encode())  # no IDNA
        self._protocol: asyncio.Protocol | None = protocol
        self._buffer = buffer
        self._is_open = self._has_ended = False
        self.handshake: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    @property
    def certificate(self) -> dict[str, Any]:
        """The server's. `getpeercert` decodes only one that has been verified."""
        chain = self._tls._sslobj.get_unverified_chain()  # type: ignore[attr-defined]
        with suppress(ssl.SSLError, ValueError):
            return dict(chain[0].get_info()) if chain else {}
        return {}

    def connection_made(self, transport: Any) -> None:
        self._tcp: asyncio.Transport = transport
        self._shake_hands()

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        self._incoming.write(self._buffer[:nbytes])
        if not self._is_open:
            self._shake_hands()
        if self._is_open and self._incoming.pending:
            self._decrypt()

    def connection_lost(self, error: Exception | None) -> None:
        protocol, self._protocol = self._protocol, None
        if self._is_open and protocol is not None:
            protocol.connection_lost(error)
        elif not self.handshake.done():
            self.handshake.set_exception(HandshakeError())

    def _shake_hands(self) -> None:
        try:
            self._tls.do_handshake()
        except ssl.SSLWantReadError:
            self._flush()
        except (ssl.SSLError, ValueError) as error:
            if isinstance(error, ssl.SSLCertVerificationError) and not self.handshake.done():
                self.handshake.set_exception(CertificateError())
            self.abort()
        else:
            # Our last handshake message is not flushed: it travels with the request.
            if self._protocol is not None and not self.handshake.done():
                self._is_open = True
                self._protocol.connection_made(self)
                self.handshake.set_result(None)

    def _decrypt(self) -> None:
        records = []
        try:
            while self._incoming.pending and not self._has_ended:
                records.append(self._tls.read(_RECORD))
                self._has_ended = not records[-1]
        except ssl.SSLWantReadError:
            self._flush()
        except ssl.SSLError:
            self._has_ended = True
        if self._protocol is not None and (data := b"".join(records)):
            self._protocol.data_received(data)
        if self._has_ended and self._tcp.is_reading():  # a paused parser has yet to see the last bytes
            self.abort()

    def _flush(self) -> None:
        if self._outgoing.pending and not self._tcp.is_closing():
            self._tcp.write(self._outgoing.read())

    def write(self, data: Any) -> None:
        self._tls.write(data)
        self._flush()

    def pause_reading(self) -> None:
        self._tcp.pause_reading()

    def resume_reading(self) -> None:
        self.abort() if self._has_ended else self._tcp.resume_reading()

    def is_closing(self) -> bool:
        return self._has_ended or self._tcp.is_closing()

    def abort(self) -> None:
        self._tcp.abort()

    close = abort  # only requests are sent, so there is nothing that a closing handshake would protect

    def get_extra_info(self, name: str, default: Any = None) -> Any:
        return default
