"""Installs brainsweep as a user would, and runs the demo far from the checkout.

Nothing is downloaded: the new environment gets links to the installed dependencies, but only to
those that the package declares, so an import that it forgot to declare fails here.
"""

import json
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from support.installs import install, run

ROOT = Path(__file__).resolve().parents[2]
AGENTS = ("baseline/retriever", "baseline/leaker", "baseline/guesser")
OWN_MODULES = ("tasks", "flows", "storage")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as one commit, so that edits are tested before they are committed."""
    if not shutil.which("git") or not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    copy = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(None, listed.split("\0")):
        if (ROOT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name, follow_symlinks=False)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@localhost")
    for step in (("init",), ("add", "."), ("commit", "--no-gpg-sign", "-m", "Everything")):
        run(*git, *step, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    """With no target named, `build` makes the sdist and then the wheel from that."""
    dist = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", dist, repository, cwd=dist)
    (built,) = dist.glob("*.whl")
    return built


def test_the_wheel_holds_every_file_of_the_package_and_nothing_beside_it(repository, wheel):
    sources = {"src/brainsweep": "brainsweep", **{top: f"brainsweep/{top}" for top in OWN_MODULES}}
    expected = {
        f"{target}/{file.relative_to(repository / source)}"
        for source, target in sources.items()
        for file in (repository / source).rglob("*")
        if file.is_file()
    }
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()

    assert {name for name in names if ".dist-info/" not in name} == expected
    assert {".sql", ".yaml", ".html", ".typed"} <= {Path(name).suffix for name in expected}
    assert any(name.endswith(".dist-info/licenses/LICENSE") for name in names)


def test_an_install_from_git_has_the_files_of_the_wheel(repository, wheel, tmp_path):
    command = install(f"git+{repository.as_uri()}", tmp_path)

    (packages,) = tmp_path.glob("lib/*/site-packages")
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            assert ".dist-info/" in name or (packages / name).read_bytes() == archive.read(name)
    assert "passed" in run(command, "try", "RET-001", cwd=tmp_path)


@pytest.mark.stack
def test_an_install_runs_the_demo_beside_the_users_own_modules(wheel, tmp_path):
    command = install(wheel, tmp_path / "environment")
    project = tmp_path / "project"
    project.mkdir()
    for name in OWN_MODULES:
        (project / f"{name}.py").write_text(f"raise SystemExit('{name}.py of the user was run')\n")

    run(command, "run", "-n", "1", *(f"--model={agent}" for agent in AGENTS), cwd=project)
    scores = run(command, "sql", "from model_scores", "--format", "json", cwd=project)
    run(command, "report", "-o", "report.html", cwd=project)

    rows = {row["model"]: row for row in json.loads(scores)}
    retriever, leaker, guesser = (rows[agent] for agent in AGENTS)
    assert all(row["graded"] == row["planned"] > 0 for row in rows.values())
    assert retriever["pass_rate"] > max(leaker["pass_rate"], guesser["pass_rate"])
    assert "baseline/leaker" in (project / "report.html").read_text()
