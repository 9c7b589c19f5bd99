import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


@pytest.fixture
def cli(tmp_path):
    """Runs the real command line in an empty folder. No run may end in a traceback."""

    def run(*arguments, status=0, **options):
        done = subprocess.run(
            [sys.executable, "-m", "blackbox_learn", *map(str, arguments)],
            **{"cwd": tmp_path, "capture_output": True, "text": True, "timeout": 300, **options},
        )
        assert "Traceback (most recent" not in done.stderr, done.stderr
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("BLACKBOX_LEARN_NO_SKIPS"):
        report.outcome = "failed"
    return report
