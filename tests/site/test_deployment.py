"""The recipe of docs/deployment.md, with deploy/nginx.conf as it is but for paths and ports."""

import http.client
import json
import os
import secrets
import ssl
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import free_port, program, running
from tests.site.test_box import LOG

PROJECT = Path(__file__).parents[2]
SETTINGS = {
    "KB_ALLOWED_HOSTS": "kb.example.org",
    "KB_SECRET_KEY": secrets.token_urlsafe(50),
    "KB_HTTPS": "1",
    "KB_TRUST_PROXY": "1",
}


def test_djangos_deployment_check_is_clean_with_the_settings():
    command = [sys.executable, PROJECT / "manage.py", "check", "--deploy", "--fail-level=WARNING"]
    done = subprocess.run(command, env=os.environ | SETTINGS, capture_output=True, text=True)
    assert done.stdout == "System check identified no issues (0 silenced).\n"


def ask(connection, method, path, body=None, **headers):
    try:
        connection.request(method, path, body, {"Host": "kb.example.org", **headers})
        response = connection.getresponse()
        return response, response.read().decode()
    finally:
        connection.close()


def write_nginx_conf(folder, ports):
    names = "-subj /CN=kb.example.org -keyout privkey.pem -out fullchain.pem"
    command = [program("openssl"), *f"req -x509 -newkey rsa:2048 -nodes {names}".split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    site = (PROJECT / "deploy" / "nginx.conf").read_text()
    for usual, here in ports.items():
        site = site.replace(f"listen {usual}", f"listen 127.0.0.1:{here}")
        site = site.replace(f"127.0.0.1:{usual};", f"127.0.0.1:{here};")
    site = site.replace("/etc/ssl/torch-kb", str(folder)).replace("/var/log/nginx", str(folder))
    # With its folders for temporary files gone, any attempt to spool a paste is an error.
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    spools = "".join(f"{kind}_temp_path {folder}/spool;" for kind in kinds)
    conf = f"daemon off; pid {folder}/pid; events {{}} http {{ access_log off; {spools} {site} }}"
    (folder / "nginx.conf").write_text(conf)
    return folder / "nginx.conf"


def test_gunicorn_behind_nginx(tmp_path):
    nginx, (site, plain, secure) = program("nginx"), (free_port() for _ in range(3))
    conf = write_nginx_conf(tmp_path, {8000: site, 80: plain, 443: secure})
    context = ssl.create_default_context(cafile=tmp_path / "fullchain.pem")
    context.check_hostname = False

    def https(*request, **headers):
        connection = http.client.HTTPSConnection("127.0.0.1", secure, timeout=60, context=context)
        return ask(connection, *request, **headers)

    gunicorn = [sys.executable, "-m", "gunicorn", "-w2", f"-b127.0.0.1:{site}", "webapp.wsgi"]
    with (
        (tmp_path / "gunicorn.log").open("w") as log,
        running(gunicorn, site, env=os.environ | SETTINGS, cwd=PROJECT, stderr=log, stdout=log),
        running([nginx, "-e", tmp_path / "main.log", "-c", conf], secure),
    ):
        (tmp_path / "spool").rmdir()
        response, _ = ask(http.client.HTTPConnection("127.0.0.1", plain), "GET", "/status/")
        assert response.headers["Location"] == "https://kb.example.org/status/"
        response, page = https("GET", "/search/?q=oom&by=hunter2")
        assert "/entries/cuda-out-of-memory/" in page
        assert "max-age" in response.headers["Strict-Transport-Security"]
        assert "https://kb.example.org/status/" in https("GET", "/sitemap.xml")[1]
        assert "color-scheme" in https("GET", "/static/site.css")[1]

        body = json.dumps({"text": "hunter2 is training\n" * 900_000 + LOG})
        for each in (body, iter([body.encode()])):  # the second is sent in chunks
            _, reply = https("POST", "/api/v1/diagnose", each)
            assert json.loads(reply)["matches"][0]["id"] == "cuda-out-of-memory"
        response, reply = https("POST", "/api/v1/diagnose", body * 2)
        assert response.status == 413
        assert "kb diagnose" in json.loads(reply)["error"]
        response, page = https("POST", "/", **{"Content-Length": str(10**10)})
        assert response.status == 413
        assert "too large for the site" in page
    logs = "".join(path.read_text() for path in tmp_path.glob("*.log"))
    assert "GET /search/" in logs
    assert "hunter2" not in logs


@pytest.mark.parametrize("path", ["/", "/api/v1/scan"])
def test_kb_serve_refuses_a_huge_body_unread(path):
    port = free_port()
    command = [sys.executable, "-m", "kb", "serve", "--port", port]
    with running(command, port):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        response, reply = ask(connection, "POST", path, **{"Content-Length": str(10**10)})
    assert response.status == 413
    assert "kb diagnose FILE" in (json.loads(reply)["error"] if "api" in path else reply)
