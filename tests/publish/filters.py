"""Debian's filters on loopback. Each forwards only to the test's own web."""

import http.client
import signal
import socket
import subprocess
import time
from contextlib import contextmanager

from tests.support import program


def free_port():
    with socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        tcp.bind(("127.0.0.1", 0))
        udp.bind(tcp.getsockname())
        return tcp.getsockname()[1]


def eventually(condition):
    for _ in range(600):
        if condition():
            return True
        time.sleep(0.05)
    return False


def ask(port, name):
    """A resolver's address for a name, or else its status."""
    command = [program("dig"), "@127.0.0.1", "-p", str(port), "+tries=1", "+time=3", "+noall", "+comments", "+answer"]
    lines = subprocess.run([*command, "-q", name], capture_output=True, text=True).stdout.splitlines()
    addresses = [line.split()[-1] for line in lines if line and not line.startswith(";")]
    statuses = [line.partition("status: ")[2].partition(",")[0] for line in lines if "status: " in line]
    return [*addresses, *statuses, None][0]


def fetch(port, name):
    """The status that a proxy gives for a site's home page."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=10)
    try:
        connection.request("GET", f"http://{name}/")
        return connection.getresponse().status
    except OSError:
        return None
    finally:
        connection.close()


@contextmanager
def running(folder, name, config, arguments, ready, stop=signal.SIGKILL):
    (folder / f"{name}.conf").write_text(config)
    with (folder / f"{name}.out").open("w") as out:
        process = subprocess.Popen([program(name), *arguments], cwd=folder, stdout=out, stderr=out)
    try:
        assert eventually(lambda: process.poll() is not None or ready())
        assert process.poll() is None, (folder / f"{name}.out").read_text()
        yield
    finally:
        process.send_signal(stop)
        process.wait()


def answers(port):
    return lambda: ask(port, "ready.invalid") == "NXDOMAIN"


@contextmanager
def dnsmasq(folder, web, rules):
    port = free_port()
    config = f"""port={port}
        listen-address=127.0.0.1
        bind-interfaces
        no-resolv
        no-hosts
        server={web.dns.replace(":", "#")}
        {rules}\n"""
    with running(folder, "dnsmasq", config, ["--no-daemon", f"--conf-file={folder}/dnsmasq.conf"], answers(port)):
        yield port


@contextmanager
def unbound(folder, web, rules):
    port = free_port()
    config = f"""server:
        interface: 127.0.0.1@{port}
        username: ""
        chroot: ""
        pidfile: ""
        directory: "{folder}"
        do-ip6: no
        do-not-query-localhost: no
        module-config: "iterator"
        local-zone: "test." nodefault
    remote-control:
        control-enable: yes
        control-interface: "{folder}/control"
    forward-zone:
        name: "."
        forward-addr: {web.dns.replace(":", "@")}
    {rules}\n"""
    with running(folder, "unbound", config, ["-d", "-c", f"{folder}/unbound.conf"], answers(port)):
        yield port


@contextmanager
def bind(folder, web, zone):
    port = free_port()
    (folder / "hints").write_text(". 3600 NS root.invalid.\nroot.invalid. 3600 A 127.0.0.1\n")
    config = f"""options {{
            directory "{folder}"; pid-file none; session-keyfile none; dnssec-validation no; port {port};
            listen-on port {port} {{ 127.0.0.1; }}; listen-on-v6 {{ none; }};
            forward only; forwarders {{ {web.dns.replace(":", " port ")}; }};
            response-policy {{ zone "{"z" * 59}.rpz"; }};
        }};
        controls {{ }};
        zone "." {{ type hint; file "hints"; }};
        zone "{"z" * 59}.rpz" {{ type primary; file "{zone}"; }};"""

    def ready():
        return ask(port, "canary.bayescrawl.test") == "0.0.0.0"  # the policy loads after the port opens

    with running(folder, "named", config, ["-g", "-4", "-n", "1", "-c", f"{folder}/named.conf"], ready):
        yield port


@contextmanager
def squid(folder, web, rules):
    port = free_port()
    config = f"""http_port 127.0.0.1:{port}
        visible_hostname squid.test
        dns_nameservers 127.0.0.1
        pinger_enable off
        shutdown_lifetime 0 seconds
        pid_filename {folder}/squid.pid
        cache_log {folder}/cache.log
        access_log stdio:{folder}/queries.log
        netdb_filename none
        cache deny all
        cache_peer 127.0.0.1 parent {web.proxy.rpartition(":")[2]} 0 no-query no-digest no-netdb-exchange
        never_direct allow all
        {rules}
        http_access allow localhost\n"""
    arguments = ["-N", "-n", f"test{port}", "-f", f"{folder}/squid.conf"]
    with running(folder, "squid", config, arguments, lambda: fetch(port, "ready.invalid"), signal.SIGINT):
        yield port
