"""--render, in real Chromium."""

import json
import select
import socket
from itertools import pairwise

import psutil
import pytest

import crawler
from crawler.visit.render.assets import MAX_REQUESTS
from tests.support import bayescrawl, program
from tests.web import CASINO, page, redirect, reply, robots

SHOW = "document.body.append({})"
SHOW_CASINO = SHOW.format(json.dumps(CASINO))


def shell(*sources, code="", body=""):
    scripts = "".join(f'<script src="{source}"></script>' for source in sources)
    return reply(f"<title>App</title><body>{body}{scripts}<script>{code}</script>")


def script(code):
    return reply(code, kind="text/javascript")


def rendered(web, *sites, run=None, **options):
    program("chromium")
    options = {**web.settings, "delay": 0.05, "workers": 1, "render": True, **options}
    return {row.site: row for row in crawler.audit(sites, run, **options)}


def test_a_missing_browser_is_a_clear_error_before_any_request(web, monkeypatch):
    monkeypatch.setenv("BAYESCRAWL_CHROMIUM", "no-such-browser")
    done = bayescrawl("audit", web.add("a.test"), "--run", web.folder / "run", "--render", *web.options, status=2)
    assert "--render needs Chromium" in done.stderr
    assert not web.lookups


@pytest.mark.slow
def test_pages_built_by_script_are_read_politely(web):
    data = "fetch('/text').then(reply => reply.text()).then(text => document.body.append(text))"
    files = {"/app.js": redirect("/v2.js"), "/v2.js": script(data), "/text": reply(CASINO, kind="text/plain")}
    web.add("app.test", {"/": shell("/app.js", body='<img src="/logo.png">')} | files)
    web.add(
        "cdn.test",
        {
            "/lib.js": script(SHOW_CASINO),
            "/private.js": script(""),
            "/robots.txt": robots("User-agent: *\nDisallow: /p"),
        },
    )
    for site in ("one.test", "two.test"):
        web.add(site, shell("http://cdn.test/private.js", "http://cdn.test/lib.js", "http://excluded.test/a.js"))
    web.add("excluded.test")
    shadow = f"document.body.attachShadow({{mode: 'open'}}).append({json.dumps(CASINO)})"
    web.add("shadow.test", shell(code=f"setTimeout(() => {shadow}, 500)"))
    web.add("leaves.test", shell(code="if (screen.width) location.href = 'http://' + 'casino.test/'"))
    web.add("casino.test", page(CASINO))
    (web.folder / "never").write_text("excluded.test")
    sites, run = ["app.test", "one.test", "two.test", "shadow.test", "leaves.test"], web.folder / "run"
    assert {row.state for row in rendered(web, *sites, run=run, render=False).values()} == {"thin"}
    web.requests.clear()
    rows = rendered(web, *sites, web.add("plain.test"), run=run, exclude=web.folder / "never", delay=0.3)
    assert {site: rows[site].label for site in sites} == dict.fromkeys(sites, "gambling")
    assert rows["leaves.test"].offsite_redirect
    assert web.paths("app.test") == ["/robots.txt", "/", "/", "/app.js", "/v2.js", "/text"]
    times = web.times("app.test")
    assert min(later - earlier for earlier, later in pairwise(times)) >= 0.3
    assert web.paths("cdn.test") == ["/robots.txt", "/lib.js"]
    assert web.paths("plain.test") == ["/robots.txt", "/"]
    assert "excluded.test" not in web.lookups


@pytest.mark.slow
def test_a_script_cannot_reach_a_server_that_is_off_limits(web):
    """The server is this test's own, at an address that --allow-net does not cover."""
    with socket.create_server(("127.0.0.2", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(tcp.getsockname())
        at = "{}:{}".format(*tcp.getsockname())
        web.names["inside.test"] = "127.0.0.2"
        attempts = [
            f"fetch('http://{at}/')",
            f"fetch('http://inside.test:{tcp.getsockname()[1]}/', {{mode: 'no-cors'}})",
            "fetch('/sent-on')",
            f"navigator.sendBeacon('http://{at}/')",
            f"new WebSocket('ws://{at}/')",
            f"new EventSource('http://{at}/')",
            f"new Worker(URL.createObjectURL(new Blob([`fetch('http://{at}/'); new WebSocket('ws://{at}/')`])))",
            f"open('http://{at}/')",
            f"""const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{at}'}},
                {{urls: ['turn:{at}', 'turn:{at}?transport=tcp'], username: 'a', credential: 'b'}}]}});
                peer.createDataChannel('c'); peer.createOffer().then(offer => peer.setLocalDescription(offer))""",
        ]
        code = "".join(f"{{ {attempt} }};" for attempt in attempts) + f"setTimeout(() => {SHOW_CASINO}, 1500)"
        markup = f'<iframe width=9 src="http://{at}/"></iframe><link rel=preconnect href="http://{at}/">'
        web.add("app.test", {"/": shell("/sent-on", code=code, body=markup), "/sent-on": redirect(f"http://{at}/")})
        web.add("leaves.test", shell(code=f"if (screen.width) location.href = 'http://' + '{at}/'"))
        direct = [web.direct(site, web.sites[site]) for site in ("app.test", "leaves.test")]
        rows = rendered(web, *direct, proxy=None)
        assert [rows[site].label for site in direct] == ["gambling", None]  # so each attempt was made
        assert select.select([tcp, udp], [], [], 0)[0] == []


@pytest.mark.slow
def test_a_page_that_loops_floods_or_loses_its_browser_costs_only_itself(web):
    def kill_the_browser(request, stream):
        for process in psutil.Process().children(recursive=True):
            if "--remote-debugging-pipe" in process.cmdline():
                process.kill()
        return script("")

    web.add("loops.test", shell(code="while (true);"))
    web.add("floods.test", shell(code="for (let n = 0; n < 50; n++) fetch('/' + n)"))
    assert rendered(web, "loops.test", timeout=2)["loops.test"].state == "thin"
    assert rendered(web, "floods.test", delay=0)["floods.test"].state == "thin"
    assert len(web.times("floods.test")) == 2 + MAX_REQUESTS
    web.add("fatal.test", {"/": shell("/fatal.js"), "/fatal.js": kill_the_browser})
    rows = rendered(web, "fatal.test", web.add("next.test", shell(code=SHOW_CASINO)), concurrency=1)
    assert (rows["fatal.test"].state, rows["next.test"].label) == ("thin", "gambling")
