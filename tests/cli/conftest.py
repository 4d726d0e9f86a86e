import csv

import pytest
from click.testing import CliRunner

from sidecar.cli.main import main

SUBJECTS = {
    "printer": ["Printer toner is empty", "Paper jam in the printer", "Printer toner smears the paper"],
    "password": [
        "Password reset link expired",
        "Login refuses my password",
        "Password reset after login fails",
    ],
    "salary": ["Salary missing from payslip", "Payslip shows the wrong tax", "Salary tax was paid twice"],
}


@pytest.fixture
def shoc(monkeypatch):
    """Run the command in this process, without the settings of whoever runs the tests."""
    for name in "SHOC_URL", "SHOC_BACKEND", "SHOC_USER", "SHOC_PASSWORD", "SHOC_API_KEY":
        monkeypatch.delenv(name, raising=False)

    def run(*arguments, status=0, **keywords):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **keywords)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def tickets():
    """Nine rows on each of three subjects, sorted by subject. An id begins with its subject."""
    return [
        {"id": f"{subject}{n}", "title": texts[n % 3], "text": f"{texts[n // 3]}, case {subject[:2]}{n}."}
        for subject, texts in SUBJECTS.items()
        for n in range(9)
    ]


@pytest.fixture
def write_csv(tmp_path):
    def write(rows, name="tickets.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
        return tmp_path / name

    return write
