"""The HTTP side of the scripted GitHub. It is the proxy of `gh` and git, and passes nothing on."""

import base64
import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "scripted-github-token"


class Server(ThreadingHTTPServer):
    def __init__(self, github):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.github = github
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Tests kill clients on purpose."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        github, url, body = self.server.github, urlsplit(self.path), self._body()
        if url.path.startswith(f"/{github.name}.git/"):
            return self._serve_git(url, body)
        status, answer, headers = github.answer(self.command, url.path, json.loads(body or "{}"))
        if isinstance(answer, list):
            query = dict(parse_qsl(url.query))
            size, page = min(int(query.get("per_page", 30)), github.page_size), int(query.get("page", 1))
            if page * size < len(answer):
                headers = {"Link": f'<http://{url.netloc}{url.path}?per_page={size}&page={page + 1}>; rel="next"'}
            answer = answer[(page - 1) * size : page * size]
        return self._send(status, {"Content-Type": "application/json"} | headers, json.dumps(answer).encode())

    do_POST = do_GET

    def _body(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Transfer-Encoding") == "chunked":  # how `gh api --input -` sends
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
        return body

    def _serve_git(self, url, body):
        """As a private repository, whose password is the token."""
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic "))
        if not login.endswith(f":{TOKEN}".encode()):
            return self._send(401, {"WWW-Authenticate": 'Basic realm="GitHub"'}, b"")
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.github.bare),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "PATH_INFO": url.path.partition(".git")[2],
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        output = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        return self._send(int(headers.pop("Status", "200")[:3]), headers, content)

    def _send(self, status, headers, content):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
