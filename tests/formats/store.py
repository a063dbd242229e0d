"""A stand-in for S3 and for a web server, on loopback. It serves the folder that it is started in.

It prints its plain port and its TLS port, and notes each request in `../requests`.
"""

import os
import ssl
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

PARTS = {}
MODIFIED = "Wed, 01 May 2024 10:00:00 GMT"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), "ETag": '"1"', "Last-Modified": MODIFIED, **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def serve(self):
        address = urlsplit(self.path)
        path, query = Path(unquote(address.path[1:])), parse_qs(address.query, keep_blank_values=True)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with open("../requests", "a") as log:
            print(self.command, path, file=log)
        if path.parts[0] == "locked" or (path.parts[0] == "shop" and "reader/" not in self.headers["Authorization"]):
            self.answer(403)
        elif "uploads" in query:
            PARTS[path] = {}
            self.answer(200, b"<R><UploadId>1</UploadId></R>")
        elif self.command == "PUT":
            PARTS[path][int(query["partNumber"][0])] = body
            self.answer(200)
        elif self.command == "POST":
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"".join(part for _, part in sorted(PARTS.pop(path).items())))
            self.answer(200, b"<R><ETag>1</ETag></R>")
        elif self.command == "DELETE":
            PARTS.pop(path) if "uploadId" in query else path.unlink()
            self.answer(204)
        elif "list-type" in query:
            self.listing(path, query.get("prefix", [""])[0])
        elif not path.is_file():
            self.answer(404)
        elif path.parts[0] == "web":
            self.chunked(path.read_bytes(), whole="cut" not in path.name)
        else:
            self.answer(200, path.read_bytes())

    def listing(self, bucket, prefix):
        facts = "<Size>1</Size><LastModified>2024-05-01T10:00:00Z</LastModified>"
        entries = sorted((bucket / prefix).glob("*"))
        files = [f"<Contents><Key>{prefix}{it.name}</Key>{facts}</Contents>" for it in entries if it.is_file()]
        folders = [f"<Prefix>{prefix}{it.name}/</Prefix>" for it in entries if it.is_dir()]
        folders = [f"<CommonPrefixes>{folder}</CommonPrefixes>" for folder in folders]
        self.answer(200, f"<R>{''.join(files + folders)}</R>".encode())

    def chunked(self, body, whole):
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.wfile.write(b"%x\r\n%b\r\n%b" % (len(body), body, b"0\r\n\r\n" * whole))
        self.close_connection = True

    do_GET = do_PUT = do_POST = do_DELETE = serve


plain, secure = (ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in range(2))
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(*(Path(os.environ["SAMOVAR_TEST_CA"]).with_name(name) for name in ("server.pem", "server.key")))
secure.socket = context.wrap_socket(secure.socket, server_side=True)
for server in plain, secure:
    threading.Thread(target=server.serve_forever, daemon=True).start()
print(plain.server_port, secure.server_port, flush=True)
sys.stdin.read()
