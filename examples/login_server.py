"""A small site with a login form, a CSRF token and a lock-out, for login.toml to learn."""

import os
import secrets
import sys
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl

PASSWORD = os.environ["SITE_PASSWORD"]
sessions = {}


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        session = self.session()
        if self.path == "/login":
            session["token"] = secrets.token_hex(8)
            self.reply(200, f'<input type="hidden" name="token" value="{session["token"]}">')
        elif session["signed in"]:
            self.reply(200, "Your account")
        else:
            self.reply(302, location="/login")

    def do_POST(self):
        session = self.session()
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.path == "/logout":
            session["signed in"] = False
            self.reply(302, location="/login")
        elif form.get("token", "") != session.pop("token", None):
            self.reply(403, "Stale form")
        elif session["failures"] == 2:
            self.reply(429, "Locked")
        elif form.get("password") == PASSWORD:
            session.update({"signed in": True, "failures": 0})
            self.reply(302, location="/account")
        else:
            session["failures"] += 1
            self.reply(401, "Wrong password")

    def session(self):
        cookie = SimpleCookie(self.headers["Cookie"]).get("session")
        self.key = cookie.value if cookie else secrets.token_hex(8)
        return sessions.setdefault(self.key, {"signed in": False, "failures": 0})

    def reply(self, status, text="", location=None):
        self.send_response(status)
        self.send_header("Set-Cookie", f"session={self.key}; Path=/")
        if location:
            self.send_header("Location", location)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Site).serve_forever()
