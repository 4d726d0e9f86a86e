"""A real nginx in front of a sidecar, as docs/explorer.md sets it up."""

import base64
import hashlib
import re
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from sidecar.demo.opensearch import free_port
from tests.serving import wait_until

MANUAL = Path(__file__).parents[2] / "docs" / "explorer.md"

_SETTINGS = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log access.log;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    server {{
        listen 127.0.0.1:{port};
        {location}
        location / {{ return 404; }}
    }}
}}
"""


@contextmanager
def running_nginx(program, sidecar_url, user, password):
    """Yields its URL, and the path of its access log."""
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="shoc-nginx-") as name:
        folder = Path(name)
        digest = base64.b64encode(hashlib.sha1(password.encode()).digest()).decode()
        (folder / "users").write_text(f"{user}:{{SHA}}{digest}\n")
        location = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
        location = location.replace("http://127.0.0.1:9201", sidecar_url).replace("/etc/nginx", name)
        (folder / "nginx.conf").write_text(_SETTINGS.format(port=port, location=location))
        with subprocess.Popen([program, "-p", name, "-c", "nginx.conf", "-e", "stderr"]) as process:

            def listens():
                assert process.poll() is None, "nginx ended."
                with socket.socket() as probe:
                    return probe.connect_ex(("127.0.0.1", port)) == 0

            try:
                wait_until(listens)
                yield f"http://127.0.0.1:{port}", folder / "access.log"
            finally:
                process.terminate()
