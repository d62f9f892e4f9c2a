"""Sets up `.venv` and runs the demo or the checks. It needs nothing but Python 3.11 or newer.

python scripts/dev.py demo
python scripts/dev.py test [--cellpose] [arguments for pytest]
python scripts/dev.py docs
"""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
TOOLS = VENV / ("Scripts" if os.name == "nt" else "bin")

QT_LIBRARIES = """libgl1-mesa-dri libgl1 libegl1 libglx-mesa0 libglib2.0-0 libxkbcommon-x11-0 libxcb-cursor0
    libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-xinerama0
    libxcb-shape0 libxcb-xfixes0 libdbus-1-3 libfontconfig1 fonts-dejavu-core"""
VIRTUAL_DISPLAY = "xvfb xauth"


def run(*command: str | Path, **environment: str) -> None:
    print("$", *command, flush=True)
    if status := subprocess.run(command, cwd=ROOT, env=os.environ | environment, check=False).returncode:
        sys.exit(status)


def has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def install_system_packages(names: str) -> None:
    """On Debian and its relatives. Other Linux desktops have these already, or name them otherwise."""
    if not shutil.which("apt-get"):
        return
    trial = subprocess.run(["apt-get", "-s", "install", "--no-upgrade", *names.split()], capture_output=True)
    if trial.returncode or b"\nInst " in trial.stdout:
        as_root = [] if os.geteuid() == 0 else ["sudo"]
        run(*as_root, "apt-get", "update", "-qq")
        run(*as_root, "apt-get", "install", "-y", "-qq", *names.split(), DEBIAN_FRONTEND="noninteractive")


def install(*extras: str) -> None:
    """Install the project with these extras, unless that was done since pyproject.toml last changed."""
    if not TOOLS.exists():
        venv.create(VENV, with_pip=True)
    version = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()[:12]
    stamps = [VENV / f"installed-{extra}-{version}" for extra in extras]
    if not all(stamp.exists() for stamp in stamps):
        print("Installing. The first time takes a few minutes.", flush=True)
        run(TOOLS / "python", "-m", "pip", "install", "--quiet", "--editable", f".[{','.join(extras)}]")
        run(TOOLS / "python", "-m", "compileall", "-q", "src")
        for stamp in stamps:
            stamp.touch()


def demo() -> None:
    if has_display():
        install_system_packages(QT_LIBRARIES)
    install("qt")
    run(TOOLS / "gsth", "demo")


def test(cellpose: bool, for_pytest: list[str]) -> None:
    install_system_packages(QT_LIBRARIES if has_display() else f"{QT_LIBRARIES} {VIRTUAL_DISPLAY}")
    install("test", *(["cellpose", "learn"] if cellpose else []))
    run(TOOLS / "ruff", "check", ".")
    run(TOOLS / "ruff", "format", "--check", ".")
    run(TOOLS / "mypy")
    run(TOOLS / "lint-imports")
    run(TOOLS / "npe2", "validate", "src/napari_gsth/napari.yaml")
    run(TOOLS / "mkdocs", "build", "--strict")
    display = (
        [] if has_display() else ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1600x1000x24"]
    )
    one_thread = {
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }  # the two test processes fill the cores
    run(
        *display, TOOLS / "python", "-m", "pytest", "-n", "2", "--dist", "loadfile", *for_pytest, **one_thread
    )


def docs() -> None:
    install("docs")
    run(TOOLS / "python", "scripts/settings_page.py")
    run(TOOLS / "mkdocs", "build", "--strict")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=("demo", "test", "docs"))
    parser.add_argument(
        "--cellpose", action="store_true", help="also install and test what needs PyTorch (5.5 GB)"
    )
    options, others = parser.parse_known_args()
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("napari-gsth needs Python 3.11 or newer.")
    if options.task == "test":
        test(options.cellpose, others)
    elif others:
        parser.error(f"unknown arguments: {' '.join(others)}")
    elif options.task == "demo":
        demo()
    else:
        docs()


if __name__ == "__main__":
    main()
