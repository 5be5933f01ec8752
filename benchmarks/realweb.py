"""The peers on a web with the real one's shape, served by nginx.

Six sites in ten redirect to `www.`, and one in ten to one of a few hosts. A third sit on a few addresses. Every
server sends a chain of three certificates.
"""

import gzip
import os
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import trustme

from benchmarks.measure import unpacked
from benchmarks.peers import SITES, compare
from benchmarks.webs import enter_namespace
from crawler.demo.loopback import NXDOMAIN, Loopback, own_address

HUBS = [f"hub-{n}.test" for n in range(5)]
SHARED_ADDRESSES = 8
SITES_PER_CERTIFICATE = 10


def address_of(name: str) -> str | int:
    name = name.removeprefix("www.")
    kind, _, number = name.removesuffix(".test").partition("-")
    if kind not in ("site", "hub"):
        return NXDOMAIN
    is_crowded = kind == "site" and int(number) % 3 == 0
    return f"127.64.0.{1 + int(number) % SHARED_ADDRESSES}" if is_crowded else own_address(name)


def redirects(hosts: list[str]) -> dict[str, str]:
    to_hubs = {host: HUBS[n % len(HUBS)] for n, host in enumerate(hosts[9::10])}
    return {host: f"www.{host}" for n, host in enumerate(hosts) if n % 10 < 6} | to_hubs


def configure_nginx(root: Path, pages: list[Path], hosts: list[str]) -> Path:
    for n, page in enumerate(pages):
        (root / f"{n}.html").touch()  # only its compressed twin is served
        (root / f"{n}.html.gz").write_bytes(gzip.compress(page.read_bytes(), 4))
    authority = trustme.CA(path_length=2)
    authority.cert_pem.write_to_path(root / "authority.pem")
    issuer, everyone, servers = authority.create_child_ca().create_child_ca(), [*hosts, *HUBS], []
    for at in range(0, len(everyone), SITES_PER_CERTIFICATE):
        names = [name for host in everyone[at : at + SITES_PER_CERTIFICATE] for name in (host, f"www.{host}")]
        issuer.issue_cert(*names).private_key_and_cert_chain_pem.write_to_path(pem := root / f"{at}.pem")
        servers.append(f"""server {{
            listen 443 ssl {"" if at else "backlog=8192"}; server_name {" ".join(names)};
            ssl_certificate {pem}; ssl_certificate_key {pem};
            if ($moved) {{ return 301 https://$moved$request_uri; }}
            location = /robots.txt {{ return 200 "User-agent: *\\nDisallow: /admin/\\n"; }}
            location = / {{ try_files /$page =404; }} }}""")
    page_of = (f"{www}{host} {n % len(pages)}.html;" for n, host in enumerate(everyone) for www in ("", "www."))
    (root / "nginx.conf").write_text(f"""
        daemon off; user root; pid {root}/nginx.pid; error_log {root}/error.log;
        worker_rlimit_nofile 20000; events {{ worker_connections 16000; }}
        http {{
            access_log off; root {root}; default_type text/html; gzip_static always; ssl_protocols TLSv1.2 TLSv1.3;
            map_hash_max_size 1048576; map_hash_bucket_size 256;
            server_names_hash_max_size 1048576; server_names_hash_bucket_size 256;
            map $host $page {{ {" ".join(page_of)} }}
            map $host $moved {{ {" ".join(f"{host} {target};" for host, target in redirects(hosts).items())} }}
            {" ".join(servers)} }}""")
    return root / "nginx.conf"


def _is_listening() -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", 443)) == 0


def main(sites: int = SITES) -> None:
    enter_namespace()
    pages, hosts = unpacked("modern-pages"), [f"site-{n}.test" for n in range(sites)]
    with tempfile.TemporaryDirectory() as name, Loopback() as servers:
        root = Path(name)
        (root / "list.txt").write_text("\n".join(hosts))
        os.environ["SSL_CERT_FILE"] = str(root / "authority.pem")
        servers.serve_names(address_of, 53)
        nginx = subprocess.Popen(["nginx", "-c", configure_nginx(root, sorted(pages.glob("*.html"))[:sites], hosts)])
        try:
            while nginx.poll() is None and not _is_listening():
                time.sleep(0.05)
            compare(pages, root / "list.txt", root)
        finally:
            nginx.terminate()
            nginx.wait()
