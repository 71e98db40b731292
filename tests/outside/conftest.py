"""The real service on a private Postgres, for tests that drive it from other languages and programs."""

import json
import os
import socket
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

import pytest


class Service:
    """A registered game, and `playheat serve` on a port that stays the same across restarts."""

    def __init__(self, data_dir):
        self.binary = os.environ["PLAYHEAT_BIN"]
        self.env = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
        self.env |= {"PLAYHEAT_DATA_DIR": str(data_dir), "PLAYHEAT_DASHBOARD": "off", "PLAYHEAT_SCHEDULE": "off"}
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = None
        self.key = self.run("game", "add", "test").strip()

    def run(self, *arguments):
        done = subprocess.run([self.binary, *arguments], env=self.env, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self, *flags):
        self.process = subprocess.Popen(
            [self.binary, "serve", "--listen", f"127.0.0.1:{self.port}", *flags], env=self.env
        )
        for _ in range(600):
            try:
                with urllib.request.urlopen(f"{self.url}/readyz", timeout=5):
                    return
            except OSError:
                time.sleep(0.1)
        pytest.fail("the service did not become ready")

    def stop(self, kill=False):
        if self.process:
            self.process.kill() if kill else self.process.terminate()
            self.process.wait()
            self.process = None

    def events(self):
        return [json.loads(line) for line in self.run("export", "--game", "test").split("\n") if line]


@pytest.fixture
def service():
    """Not started yet, so that a test can begin with an outage."""
    with tempfile.TemporaryDirectory() as folder:
        # As root, Postgres runs as another user, who must be able to enter.
        Path(folder).chmod(0o755)
        running = Service(folder)
        yield running
        running.stop()
        # The last command to leave stops Postgres, even after a killed one.
        running.run("game", "list")
