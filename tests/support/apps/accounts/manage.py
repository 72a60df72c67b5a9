"""A web app in miniature, with an ignored database. Usage: manage.py migrate | login | serve"""

import json
import secrets
import sqlite3
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

PAGE = '<!doctype html><html lang="en"><title>Shop</title><main>{}</main></html>'
FORM = '<h1>Sign in</h1><label>Password <input type="password"></label>'
database = sqlite3.connect("dev.db", isolation_level=None)
database.row_factory = sqlite3.Row


def migrate():
    [done] = database.execute("PRAGMA user_version").fetchone()
    for number, path in enumerate(sorted(Path("migrations").iterdir())[done:], done + 1):
        database.executescript(f"{path.read_text()} PRAGMA user_version = {number};")


def login():
    session = secrets.token_hex()
    database.execute("INSERT INTO users (name, session) VALUES ('Tester', ?)", [session])
    print("Signed in.", json.dumps({"session": session}), sep="\n")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        session = self.headers.get("Cookie", "").partition("=")[2]
        user = database.execute("SELECT * FROM users WHERE session = ?", [session]).fetchone()
        if self.path != "/account":
            return self.answer(200, FORM)
        if not user:
            return self.answer(302, "")
        try:
            return self.answer(200, Path("templates/account.html").read_text().format(**user))
        except KeyError as column:
            self.log_error("no such column: %s", column)
            return self.answer(500, "Server error")

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Location", "/enter?next=/account")
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(PAGE.format(body).encode())


def serve():
    HTTPServer(("127.0.0.1", 4517), Handler).serve_forever()


{"migrate": migrate, "login": login, "serve": serve}[sys.argv[1]]()
