"""Clean Python environments outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


def environment(folder):
    """A new Python, and a function that installs into it with git, but not Node, on the PATH."""
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, folder / "env"], check=True)
    programs = folder / "env/bin"
    # git's scripts call the last four.
    for name in ("git", "git-upload-pack", "sh", "sed", "basename", "uname"):
        (programs / name).symlink_to(shutil.which(name))

    def install(*arguments):
        command = [UV, "pip", "install", "--quiet", "--python", programs / "python", *arguments]
        subprocess.run(command, check=True, cwd=folder, env=os.environ | {"PATH": str(programs)})

    return programs, install


def built_wheel(folder):
    """It is built by way of the sdist, so that both are tested."""
    subprocess.run([UV, "build", "--quiet", "--out-dir", folder / "dist", ROOT], check=True)
    assert len(list(folder.glob("dist/*.tar.gz"))) == 1
    return next(folder.glob("dist/*.whl")).as_uri()
