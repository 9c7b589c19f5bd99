"""A small line server for a shop's checkout. shop.toml drives it, and shop.json is its model."""

import socketserver
import sys


class Session:
    def __init__(self):
        self.signed_in = self.has_item = self.paid = False

    def answer(self, command):
        if command == "LOGIN":
            self.signed_in = True
            return "200 welcome"
        if not self.signed_in:
            return "401 log in first"
        if command == "LOGOUT":
            self.signed_in = self.has_item = self.paid = False
            return "200 goodbye"
        if command == "ADD":
            self.has_item = True
            self.paid = False  # a larger order must be paid for again
            return "200 added"
        if not self.has_item:
            return "409 the basket is empty"
        if command == "PAY":
            self.paid = True
            return "200 paid"
        if command == "SHIP" and self.paid:
            self.has_item = self.paid = False
            return "200 shipped"
        return "402 pay first" if command == "SHIP" else "400 unknown command"


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        session = Session()
        for line in self.rfile:
            self.wfile.write(f"{session.answer(line.decode().strip())}\n".encode())


if __name__ == "__main__":
    socketserver.TCPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
