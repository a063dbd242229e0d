"""Web, mail and SFTP servers on loopback, for the working directory. It prints their ports, and ends with its input."""

import asyncio
import email
import email.policy
import json
import logging
import os
import ssl
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import asyncssh
from aiosmtpd.smtp import SMTP, AuthResult

PASSWORD = "s3cret-9"
lock = threading.Lock()
under_way = 0
tries = {}


def note(name, **facts):
    with lock, open(name, "a") as file:
        file.write(json.dumps(facts) + "\n")


class Web(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        global under_way
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode("latin-1")
        with lock:
            under_way += 1
            count, tries[self.path] = under_way, tries.get(self.path, 0) + 1
        note("requests", method=self.command, path=self.path, body=body, headers=dict(self.headers), together=count)
        kind, _, rest = self.path[1:].partition("/")
        status, headers, text = 200, {}, self.path.encode()
        if kind == "slow":
            time.sleep(int(rest.split("?")[0]) / 1000)
        elif kind == "status":
            status = int(rest)
        elif kind == "flaky" and tries[self.path] == 1:
            status = 503
        elif kind == "latin":
            headers, text = {"Content-Type": "text/plain; charset=ISO-8859-1"}, "é".encode("latin-1")
        elif kind == "away":
            status, headers = 302, {"Location": f"http://localhost:{self.server.server_port}/arrived"}
        with lock:
            under_way -= 1
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(text)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST = do_PUT = answer

    def log_message(self, *_):
        pass


class WebServer(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, *_):
        pass


class Mailbox:
    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        files = {part.get_filename(): part.get_content().decode("latin-1") for part in message.iter_attachments()}
        note(
            "mails",
            to=envelope.rcpt_tos,
            headers={name: str(value) for name, value in message.items()},
            body=message.get_body().get_content(),
            files=files,
            encrypted=session.ssl is not None,
            logged_in=bool(session.authenticated),
        )
        return "250 OK"


class Ssh(asyncssh.SSHServer):
    def password_auth_supported(self):
        return True

    def validate_password(self, username, password):
        note("logins", user=username)
        return password == PASSWORD


def web(context=None):
    server = WebServer(("127.0.0.1", 0), Web)
    if context:
        server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port


async def mail(**options):
    def check(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == PASSWORD.encode(), handled=False)

    def session():
        return SMTP(Mailbox(), hostname="localhost", authenticator=check, **options)

    server = await asyncio.get_running_loop().create_server(session, "127.0.0.1", 0)
    return server.sockets[0].getsockname()[1]


async def sftp():
    host_key, user_key = (asyncssh.generate_private_key("ssh-ed25519") for _ in range(2))
    user_key.write_private_key("user.key")
    os.makedirs("remote", exist_ok=True)
    server = await asyncssh.listen(
        "127.0.0.1",
        0,
        server_factory=Ssh,
        server_host_keys=[host_key],
        authorized_client_keys=asyncssh.import_authorized_keys(user_key.export_public_key().decode()),
        sftp_factory=lambda channel: asyncssh.SFTPServer(channel, chroot="remote"),
    )
    port = server.sockets[0].getsockname()[1]
    for name, key in [("known_hosts", host_key), ("other_hosts", user_key)]:
        Path(name).write_text(f"[127.0.0.1]:{port} {key.export_public_key().decode()}")
    return port


async def main():
    logging.disable()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    issuer = Path(os.environ["SAMOVAR_TEST_CA"])
    context.load_cert_chain(issuer.with_name("server.pem"), issuer.with_name("server.key"))
    ports = {
        "http": web(),
        "https": web(context),
        "smtp": await mail(),
        "starttls": await mail(tls_context=context, require_starttls=True, auth_required=True),
        "sftp": await sftp(),
    }
    print(json.dumps(ports), flush=True)
    await asyncio.to_thread(sys.stdin.read)


asyncio.run(main())
