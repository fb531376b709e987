"""The page in another site's frame, behind an HTTPS proxy that serves it under a path."""

import contextlib
import http.client
import json
import re
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

PREFIX = "/user/me/proxy/8000/"


class Forwarding(BaseHTTPRequestHandler):
    """As a hub does: it passes the Host on, and takes its path off."""

    def do_GET(self):
        if self.path == "/notebook":
            frame = f'<iframe src="{self.server.url}" width="1200" height="700"></iframe>'
            page = f'<link rel="icon" href="data:,">{frame}'.encode()
            return self.answer(200, [("Content-Type", "text/html")], page)
        if not self.path.startswith(PREFIX):
            return self.answer(404, [], b"")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.server.to)) as inner:
            inner.request(self.command, self.path[len(PREFIX) - 1 :], body, dict(self.headers))
            reply = inner.getresponse()
            return self.answer(reply.status, reply.getheaders(), reply.read())

    def do_POST(self):
        self.do_GET()

    def answer(self, status, headers, body):
        self.server.answered[self.path] = status
        self.send_response_only(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def proxy(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Forwarding) as proxy:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*own_certificate(tmp_path))
        proxy.socket = context.wrap_socket(proxy.socket, server_side=True)
        # Chromium itself takes such names for loopback, and the server does not.
        proxy.url, proxy.answered = f"https://hub.localhost:{proxy.server_port}{PREFIX}", {}
        command = [sys.executable, "-m", "fox_train", "serve", "--port=0", f"--proxy={proxy.url}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                found = (re.search(r"127\.0\.0\.1:(\d+)", line) for line in server.stdout)
                proxy.to = int(next(filter(None, found))[1])
                threading.Thread(target=proxy.serve_forever).start()
                yield proxy
                proxy.shutdown()
            finally:
                server.terminate()


def own_certificate(folder):
    files = folder / "certificate.pem", folder / "key.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    subprocess.run([*request, "-out", files[0], "-keyout", files[1]], check=True)
    return files


def test_it_plays_and_saves_in_a_frame_behind_a_proxy(browser, proxy):
    with browser.new_context() as context:
        page, problems = context.new_page(), []
        page.on("console", lambda said: said.type == "error" and problems.append(said.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.goto(f"https://notebook.localhost:{proxy.server_port}/notebook")
        frame = page.frame_locator("iframe")
        frame.locator("#guide-close").click()
        expect(frame.locator("#log li")).to_have_count(1)
        frame.locator("#moves button").first.click()
        expect(frame.locator("#log li")).to_have_count(2)
        with page.expect_download() as saving:
            frame.locator("#save").click()
        assert len(json.loads(saving.value.path().read_text())["actions"]) == 1
    assert problems == []
    assert f"{PREFIX}font.ttf" in proxy.answered
    assert set(proxy.answered.values()) == {200, 201}
