"""A scripted stand-in for GitHub, on loopback, for the real `gh` and the real git to talk to.

Its repositories are bare ones in the scratch machine. Their addresses are GitHub's, since `gh`
reads those, and a stand-in for ssh runs git's side of the exchange in place.
"""

import json
import re
import socketserver
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from .answers import BUGGY

HOST = "github.localhost"  # gh speaks plain HTTP to this one name, and the proxy brings that here.
REPOSITORY = "acme/shop"
MAX_COMMENT = 65536
PERSON = {"login": "tester", "type": "User"}
ACTION = {"login": "github-actions", "type": "Bot"}
MAINTAINER = {"login": "maintainer", "type": "User"}
OUTSIDER = {"login": "outsider", "type": "User"}
NOT_FOUND = (404, {"message": "Not Found"})
# gh asks it whether a host's name is an alias.
_SSH = """[ "$1" = -G ] && exec echo hostname "$2"
cd "{folder}" && exec sh -c "$2"
"""


def invalid(detail):
    return 422, {"message": "Validation Failed", "errors": [{"code": "custom", "message": detail}]}


@dataclass
class Pull:
    number: int
    branch: str
    title: str = "Add a mean"
    body: str = "Adds a mean."
    repository: str = REPOSITORY  # Of its head.
    base_branch: str = "main"


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def read_body(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while "Transfer-Encoding" in self.headers and (size := int(self.rfile.readline(), 16)):
            body += self.rfile.read(size + 2)[:-2]
        return body

    def handle_any(self):
        hub = self.server.hub
        hub.callers.add((self.headers["Host"], self.headers["Authorization"]))
        status, text = hub.page(self.command, self.path, self.read_body())
        data = text.encode()
        self.send_response(status)
        headers = {"Content-Type": "application/json", "Content-Length": str(len(data))}
        for name, text in {**headers, **hub.headers}.items():
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_HEAD = do_POST = do_PATCH = do_PUT = do_DELETE = handle_any  # noqa: N815


class GitHub:
    """Holds the machine's project as acme/shop, which is then its `origin`."""

    def __init__(self, machine):
        self.machine, self.host, self.servers = machine, HOST, []
        self.requests, self.callers, self.headers, self.refusal = [], set(), {}, None
        self.pulls, self.issues, self.comments, self.line_comments = {}, {}, [], []
        self.check_runs, self.statuses, self.required, self.rules = [], [], [], []
        self.user, self.may_resolve, self.lines_in_diff = PERSON, True, range(1, 7)
        self.permissions = {"tester": "admin", "maintainer": "write"}
        self.workflow_runs, self.protected = [], set()
        self.default_branch, self.base = "main", machine.git("rev-parse", "HEAD")

        machine.hub = self
        self.remote = self.folder_of(REPOSITORY)
        machine.git("clone", "-q", "--bare", machine.root, self.remote)
        machine.git("config", "uploadpack.allowAnySHA1InWant", "true", cwd=self.remote)
        machine.stand_in("ssh", _SSH.format(folder=machine.top / "hub"))
        machine.git("config", "--global", "ssh.variant", "simple")
        machine.git("remote", "add", "origin", self.address_of(REPOSITORY))
        machine.git("fetch", "-q")
        machine.git("branch", "-qu", "origin/main")
        server = self._serve(ThreadingHTTPServer(("127.0.0.1", 0), _Handler))
        proxy = f"http://127.0.0.1:{server.server_port}"
        machine.env.update(
            GH_HOST=HOST,
            GH_TOKEN="dummy-github-token",
            GH_TELEMETRY="false",
            GH_NO_UPDATE_NOTIFIER="1",
            HTTP_PROXY=proxy,
            HTTPS_PROXY=proxy,  # Which refuses, so that no mistake reaches a real host.
            NO_PROXY="127.0.0.1",
        )

    def _serve(self, server):
        server.hub, server.daemon_threads = self, True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        self.servers.append(server)
        return server

    def close(self):
        for server in self.servers:
            server.shutdown()
            server.server_close()

    def become_enterprise(self, host):
        """gh is then logged in to it and to github.com, and sends all to a socket of ours."""
        machine, socket = self.machine, self.machine.top / "hub.sock"
        self._serve(socketserver.ThreadingUnixStreamServer(str(socket), _Handler))
        self.host = host
        del machine.env["GH_HOST"], machine.env["GH_TOKEN"]
        del machine.env["HTTP_PROXY"], machine.env["HTTPS_PROXY"]
        login = "{0}:\n  user: tester\n  oauth_token: dummy-for-{0}\n"
        folder = machine.home / ".config/gh"
        machine.write(
            {
                folder / "config.yml": f'version: "1"\nhttp_unix_socket: {socket}\n',
                folder / "hosts.yml": login.format("github.com") + login.format(host),
            }
        )
        machine.git("remote", "set-url", "origin", self.address_of(REPOSITORY))

    # Repositories

    def folder_of(self, repository):
        return self.machine.top / "hub" / f"{repository}.git"

    def address_of(self, repository):
        return f"git@{self.host}:{repository}.git"

    def fork(self, repository):
        self.machine.git("clone", "-q", "--bare", self.remote, self.folder_of(repository))

    def commit_of(self, ref, repository=REPOSITORY):
        folder = self.folder_of(repository)
        return self.machine.git("rev-parse", "-q", "--verify", ref, cwd=folder, code=None)

    def fresh_clone(self):
        """As a new CI runner has it. The machine works there from now on."""
        machine = self.machine
        clone = machine.top / f"runner-{len(list(machine.top.glob('runner-*')))}"
        machine.git("clone", "-q", self.address_of(REPOSITORY), clone)
        machine.root = clone

    # Pull request 7, whose commits are someone else's and on the remote alone.

    def push(self, files, amend=False):
        author = self.machine.top / "author"
        if not author.exists():
            self.machine.git("clone", "-q", self.remote, author)
            self.pulls[7] = Pull(7, "mean")
        self.machine.write({author / name: text for name, text in files.items()})
        self.machine.git("add", "-A", cwd=author)
        self.machine.git("commit", "-qm", "proposed", *["--amend"] * amend, cwd=author)
        self.machine.git("push", "-qf", "origin", "HEAD:refs/pull/7/head", cwd=author)
        self.head = self.machine.git("rev-parse", "HEAD", cwd=author)

    def check_out(self):
        self.machine.git("fetch", "-q", "origin", "refs/pull/7/head")
        self.machine.git("checkout", "-q", "--detach", self.head)

    def says(self, user, body, in_thread=None, **fields):
        self.requests.append(("GET", "a person's comment"))  # So that ids keep rising.
        comment = {"id": 3_000_000_000 + len(self.requests), "body": body, "user": user, **fields}
        (self.comments if in_thread is None else in_thread.setdefault("answers", [])).append(
            comment
        )

    @property
    def writes(self):
        return [request for request in self.requests if request[0] not in ("GET", "HEAD")]

    def page(self, method, address, body):
        """The status and the text of the answer to one request."""
        url = urlsplit(address)
        query = {key: values[0] for key, values in parse_qs(url.query).items()}
        path = re.sub(r"^/api(/v3)?", "", url.path)  # As Enterprise Server has them.
        status, value = self.answer(method, path, query, json.loads(body or "null"))
        listed = value.get("check_runs") if isinstance(value, dict) else value
        if listed is not None:
            size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
            shown = listed[(page - 1) * size : page * size]
            value = shown if listed is value else {"total_count": len(listed), "check_runs": shown}
        return status, json.dumps(value)

    def answer(self, method, path, query, body):
        """A GraphQL query counts as a GET, and has its operation's name for a path."""
        if path == "/graphql":
            kind, name = re.search(r"\b(query|mutation) (\w+)", body["query"]).groups()
            method, path = "GET" if kind == "query" else "POST", name
        path = path.removeprefix(f"/repos/{REPOSITORY}")
        self.requests.append((method, path))
        if refused := self.refusal and self.refusal(method, path):
            status, said = refused
            return status, said if isinstance(said, dict) else {"message": said}
        if body and "query" in body:
            return 200, self._graphql(path, body["query"], body.get("variables") or {})
        if method in ("GET", "HEAD"):
            return self._read(path, query)
        return self._write(method, path, body)

    # REST

    def _read(self, path, query):
        if found := re.fullmatch(r"(?:/repos/(\w+/\w+))?", path):
            name = found[1] or REPOSITORY
            data = {"full_name": name, "default_branch": self.default_branch}
            return (200, data) if self.folder_of(name).exists() else NOT_FOUND
        if path == "/pulls":
            listed = [self._pull(pull) for pull in reversed(self.pulls.values())]
            listed = [p for p in listed if query.get("base") in (None, p["base"]["ref"])]
            return 200, [p for p in listed if query.get("head") in (None, p["head"]["label"])]
        if (found := re.fullmatch(r"/pulls/(\d+)", path)) and int(found[1]) in self.pulls:
            return 200, self._pull(self.pulls[int(found[1])])
        if (found := re.fullmatch(r"/issues/(\d+)", path)) and int(found[1]) in self.issues:
            return 200, self.issues[int(found[1])]
        if re.fullmatch(r"/commits/\w+/check-runs", path):
            return 200, {"check_runs": self.check_runs}
        if re.fullmatch(r"/commits/\w+/statuses", path):
            return 200, self.statuses
        if (found := re.fullmatch(r"/branches/(.+)", path)) and self.commit_of(found[1]):
            protection = {"required_status_checks": {"contexts": self.required}}
            return 200, {"protected": found[1] in self.protected, "protection": protection}
        if found := re.fullmatch(r"/collaborators/([\w-]+)/permission", path):
            return 200, {"permission": self.permissions.get(found[1], "read")}
        if path == "/actions/runs":
            return 200, {"workflow_runs": self.workflow_runs}
        if path.startswith("/rules/branches/"):
            return 200, self.rules
        return NOT_FOUND

    def _url(self, pull):
        return f"http://{self.host}/{REPOSITORY}/pull/{pull.number}"

    def _pull(self, pull):
        head = self.commit_of(f"refs/pull/{pull.number}/head")
        return {
            "number": pull.number,
            "html_url": self._url(pull),
            "title": pull.title,
            "body": pull.body,
            "head": {
                "sha": head or self.commit_of(pull.branch, pull.repository),
                "ref": pull.branch,
                "label": f"{pull.repository.partition('/')[0]}:{pull.branch}",
                "repo": {"full_name": pull.repository},
            },
            "base": {
                "sha": self.commit_of(pull.base_branch) or self.base,
                "ref": pull.base_branch,
                "repo": {"full_name": REPOSITORY, "clone_url": str(self.remote)},
            },
        }

    def _write(self, method, path, body):
        if len(body["body"]) > MAX_COMMENT:
            return invalid("Body is too long (maximum is 65536 characters)")
        comment = {**body, "id": 3_000_000_000 + len(self.requests), "user": self.user}
        edited = re.fullmatch(r"/(issues|pulls)/comments/(\d+)", path)
        if (method, path) == ("POST", "/issues/7/comments"):
            self.comments.append(comment)
        elif (method, path) == ("POST", "/pulls/7/comments"):
            if body["line"] not in self.lines_in_diff or body["commit_id"] != self.head:
                return invalid("pull_request_review_thread.line must be part of the diff")
            self.line_comments.append({**comment, "resolved": False})
        elif method == "PATCH" and (pull := re.fullmatch(r"/pulls/(\d+)", path)):
            self.pulls[int(pull[1])].body = body["body"]
        elif method == "PATCH" and edited:
            among = self.comments if edited[1] == "issues" else self.line_comments
            next(c for c in among if c["id"] == int(edited[2])).update(body, editor=self.user)
        else:
            return NOT_FOUND
        return 201, comment

    # GraphQL: our own operations, and those of `gh pr create`.

    def _graphql(self, name, query, variables):
        if name in ("ResolveThread", "UnresolveThread"):
            if not self.may_resolve:
                denied = {"type": "FORBIDDEN", "message": "Resource not accessible by integration"}
                return {"data": None, "errors": [denied]}
            [comment] = [c for c in self.line_comments if f"T{c['id']}" == variables["id"]]
            comment.update(resolved=name == "ResolveThread", resolver=self.user)
            return {"data": {}}
        if name in ("Comments", "Threads"):
            return {"data": {"repository": {"pullRequest": self._discussion(name, variables)}}}
        if name == "RepositoryInfo":
            return {"data": {"repository": self._repository(variables["owner"], variables["name"])}}
        if name == "RepositoryNetwork":
            asked = re.findall(r'(repo_\d+): repository\(owner: "(\w+)", name: "(\w+)"', query)
            found = {alias: self._repository(owner, name) for alias, owner, name in asked}
            return {"data": {"viewer": {"login": self.user["login"]}, **found}}
        if name == "PullRequestForBranch":
            pulls = [p for p in self.pulls.values() if p.branch == variables["headRefName"]]
            return {"data": {"repository": {"pullRequests": {"nodes": [*map(self._node, pulls)]}}}}
        if name == "PullRequestCreate":
            return self._create(variables["input"])
        return {"errors": [{"message": f"The stand-in has no {name}."}]}

    def _discussion(self, name, variables):
        nodes = [self._comment(comment) for comment in self.comments]
        if name == "Threads":
            nodes = []
            for comment in self.line_comments:
                said = [self._comment(each) for each in (comment, *comment.get("answers", ()))]
                thread = {"id": f"T{comment['id']}", "isResolved": comment["resolved"]}
                resolver = comment.get("resolver") if comment["resolved"] else None
                nodes.append({**thread, "resolvedBy": resolver, "comments": {"nodes": said}})
        start = int(variables["after"] or 0)
        more = {"hasNextPage": start + 100 < len(nodes), "endCursor": str(start + 100)}
        return {"listed": {"nodes": nodes[start : start + 100], "pageInfo": more}}

    def _comment(self, comment):
        def actor(user):
            return user and {"__typename": user["type"], "login": user["login"]}

        return {
            "url": f"{self._url(self.pulls[7])}#comment-{comment['id']}",
            "body": comment["body"],
            "viewerDidAuthor": comment["user"] == self.user,
            "authorAssociation": comment.get("association", "NONE"),
            "author": actor(comment["user"]),
            "editor": actor(comment.get("editor")),
        }

    def _repository(self, owner, name):
        return {
            "id": f"R{owner}",
            "name": name,
            "owner": {"login": owner},
            "viewerPermission": "WRITE",
            "defaultBranchRef": {"name": self.default_branch},
        }

    def _node(self, pull):
        return {
            "id": f"P{pull.number}",
            "number": pull.number,
            "url": self._url(pull),
            "state": "OPEN",
            "title": pull.title,
            "body": pull.body,
            "baseRefName": pull.base_branch,
            "headRefName": pull.branch,
            "isCrossRepository": pull.repository != REPOSITORY,
            "headRepositoryOwner": {"login": pull.repository.partition("/")[0]},
        }

    def _create(self, given):
        owner, _, branch = given["headRefName"].rpartition(":")
        repository = f"{owner or 'acme'}/shop"
        if not self.commit_of(branch, repository):
            return {"errors": [{"message": "Head sha can't be blank"}]}
        number = max(self.pulls, default=7) + 1
        pull = Pull(number, branch, given["title"], given["body"], repository, given["baseRefName"])
        self.pulls[number] = pull
        return {"data": {"createPullRequest": {"pullRequest": self._node(pull)}}}


def with_pull_request(machine, files=None):
    hub = GitHub(machine)
    hub.push(files or {"shop.py": BUGGY})
    return hub
