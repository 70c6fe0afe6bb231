"""A package index on loopback, which serves the files of some folders."""

import base64
import contextlib
import hashlib
import re
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PASSWORD = "made-up-Pa55"


def _project_of(file_name):
    return re.sub(r"[_.]", "-", re.split(r"-\d", file_name)[0]).lower()


@contextlib.contextmanager
def served(*folders, with_password=False, tls=None):
    """Gives its address, with the password in it if it has one."""

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def answer(self):
            expected = "Basic " + base64.b64encode(f"team:{PASSWORD}".encode()).decode()
            if with_password and self.headers["Authorization"] != expected:
                return 401, b""
            paths = (path for folder in folders for path in folder.glob("*-[0-9]*"))
            files, last = {path.name: path for path in paths}, self.path.strip("/").split("/")[-1]
            if last in files:
                return 200, files[last].read_bytes()
            links = "".join(
                f'<a href="/files/{name}#sha256={hashlib.sha256(path.read_bytes()).hexdigest()}">'
                f"{name}</a>"
                for name, path in files.items()
                if _project_of(name) == last
            )
            return (200 if links else 404), links.encode()

        def do_GET(self):
            code, body = self.answer()
            self.send_response(code)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        user = f"team:{PASSWORD}@" if with_password else ""
        try:
            yield f"{'https' if tls else 'http'}://{user}127.0.0.1:{server.server_port}/simple"
        finally:
            server.shutdown()


def under_a_companys_authority(folder):
    """A server's context. The authority's certificate is left in `folder/ca.pem`."""
    for options in (
        "-keyout ca.key -out ca.pem -subj /CN=company -addext keyUsage=keyCertSign",
        "-keyout index.key -out index.pem -subj /CN=index -CA ca.pem -CAkey ca.key "
        "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        command = f"openssl req -x509 -newkey rsa:2048 -nodes -days 2 {options}".split()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "index.pem", folder / "index.key")
    return context
