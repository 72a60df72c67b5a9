"""The part of GitHub's REST API that we use, on loopback, for the real `gh` to talk to."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from .answers import BUGGY

MAX_COMMENT = 65536


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def read_body(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while "Transfer-Encoding" in self.headers and (size := int(self.rfile.readline(), 16)):
            body += self.rfile.read(size + 2)[:-2]
        return body

    def handle_any(self):
        url = urlsplit(self.path)
        body = json.loads(self.read_body() or "null")
        path = url.path.removeprefix("/repos/acme/shop")
        self.server.requests.append((self.command, path))
        status, value = self.server.answer(self.command, path, body)
        headers = {"Content-Type": "application/json"}
        listed = value.get("check_runs") if isinstance(value, dict) else value
        if listed is not None:
            query = {key: int(values[0]) for key, values in parse_qs(url.query).items()}
            size, page = min(query.get("per_page", 30), 100), query.get("page", 1)
            shown = listed[(page - 1) * size : page * size]
            value = shown if listed is value else {"total_count": len(listed), "check_runs": shown}
            if page * size < len(listed):
                headers["Link"] = f'<{url.path}?per_page={size}&page={page + 1}>; rel="next"'
        data = json.dumps(value).encode()
        self.send_response(status)
        for name, text in {**headers, "Content-Length": str(len(data))}.items():
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = handle_any  # noqa: N815


class GitHub(ThreadingHTTPServer):
    """Holds pull request 7, whose commit is on the remote alone."""

    daemon_threads = True

    def __init__(self, machine, files=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.machine, self.remote = machine, machine.top / "remote.git"
        self.requests, self.comments, self.line_comments = [], [], []
        self.issues, self.check_runs, self.statuses, self.required, self.rules = {}, [], [], [], []
        self.user = {"login": "tester", "type": "User"}
        self.description, self.refusal, self.lines_in_diff = "Adds a mean.", None, range(1, 7)
        machine.git("clone", "-q", "--bare", machine.root, self.remote)
        machine.git("remote", "add", "origin", self.remote)
        machine.git("clone", "-q", self.remote, machine.top / "author")
        self.base = machine.git("rev-parse", "HEAD")
        self.push(files or {"shop.py": BUGGY})
        # gh speaks plain HTTP to this one host name, and the proxy brings that here.
        machine.env.update(
            GH_HOST="github.localhost",
            GH_REPO="acme/shop",
            GH_TOKEN="dummy-github-token",
            HTTP_PROXY=f"http://127.0.0.1:{self.server_port}",
            NO_PROXY="127.0.0.1",
            GH_TELEMETRY="false",
        )
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def push(self, files):
        author = self.machine.top / "author"
        self.machine.write({author / name: text for name, text in files.items()})
        self.machine.git("add", "-A", cwd=author)
        self.machine.git("commit", "-qm", "proposed", cwd=author)
        self.machine.git("push", "-q", "origin", "HEAD:refs/pull/7/head", cwd=author)
        self.head = self.machine.git("rev-parse", "HEAD", cwd=author)

    def check_out(self):
        self.machine.git("fetch", "-q", "origin", "refs/pull/7/head")
        self.machine.git("checkout", "-q", "--detach", self.head)

    @property
    def writes(self):
        return [request for request in self.requests if request[0] != "GET"]

    def answer(self, method, path, body):
        if refused := self.refusal and self.refusal(method, path):
            return refused[0], {"message": refused[1]}
        if method != "GET":
            return self._write(method, path, body)
        if path == "/user" and self.user["type"] == "Bot":
            return 403, {"message": "Resource not accessible by integration"}
        repository = {"full_name": "acme/shop", "clone_url": str(self.remote)}
        routes = {
            "/user": self.user,
            "/pulls/7": {
                "title": "Add a mean",
                "body": self.description,
                "head": {"sha": self.head},
                "base": {"sha": self.base, "ref": "main", "repo": repository},
            },
            "/pulls/7/comments": self.line_comments,
            "/issues/7/comments": self.comments,
            f"/commits/{self.head}/check-runs": {"check_runs": self.check_runs},
            f"/commits/{self.head}/statuses": self.statuses,
            "/branches/main": {
                "protection": {"required_status_checks": {"contexts": self.required}}
            },
            "/rules/branches/main": self.rules,
            **{f"/issues/{number}": issue for number, issue in self.issues.items()},
        }
        return (200, routes[path]) if path in routes else (404, {"message": "Not Found"})

    def _write(self, method, path, body):
        if len(body["body"]) > MAX_COMMENT:
            return 422, {"message": "Body is too long (maximum is 65536 characters)"}
        comment = {**body, "id": len(self.requests), "user": self.user}
        if (method, path) == ("POST", "/issues/7/comments"):
            self.comments.append(comment)
        elif (method, path) == ("POST", "/pulls/7/comments"):
            if body["line"] not in self.lines_in_diff or body["commit_id"] != self.head:
                return 422, {"message": "Validation Failed"}
            self.line_comments.append(comment)
        elif method == "PATCH" and (found := re.fullmatch(r"/issues/comments/(\d+)", path)):
            next(c for c in self.comments if c["id"] == int(found[1])).update(body)
        else:
            return 404, {"message": "Not Found"}
        return 201, comment
