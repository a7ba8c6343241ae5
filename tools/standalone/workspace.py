"""The environment under `.run/`: a venv, ROS from wheels where none is sourced, and a colcon build.

Each step records what it was made from only once it has finished, so it reruns after an
interruption or when its inputs change.
"""

import fcntl
import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCES = [ROOT / "src" / name for name in ("rl_common", "rl_sim", "rl_planner")]
INTERFACES = ROOT / "tools" / "standalone" / "interfaces"
SEARCH_PATHS = ("PATH", "PYTHONPATH", "AMENT_PREFIX_PATH", "CMAKE_PREFIX_PATH", "LD_LIBRARY_PATH")


class SetupError(Exception):
    """Set-up cannot go on; the message says what to do."""


@dataclass(frozen=True)
class Needs:
    ros: bool = False
    nav2: bool = False
    training: bool = False
    development: bool = False


def say(message: str) -> None:
    print(f"run: {message}", file=sys.stderr, flush=True)


def digest(files: Iterable[Path]) -> str:
    named = (bytes(file) + file.read_bytes() for file in sorted(files) if file.is_file())
    return hashlib.sha256(b"".join(named)).hexdigest()


def prepend(environment: dict[str, str], name: str, folders: Iterable[object]) -> None:
    entries = [*map(str, folders), *environment.get(name, "").split(os.pathsep)]
    environment[name] = os.pathsep.join(dict.fromkeys(filter(None, entries)))


def check_build_tools() -> None:
    missing = {
        "a C++ compiler": ("build-essential", shutil.which(os.environ.get("CXX", "c++"))),
        "make": ("build-essential", shutil.which("make")),
        "CMake": ("cmake", shutil.which("cmake")),
        "Python's headers": (
            "python3-dev",
            Path(sysconfig.get_path("include"), "Python.h").exists(),
        ),
    }
    absent = {name: package for name, (package, found) in missing.items() if not found}
    if absent:
        raise SetupError(
            f"building the ROS messages needs {' and '.join(absent)}. "
            f"Install with: sudo apt install {' '.join(sorted(set(absent.values())))}"
        )


class Workspace:
    def __init__(self) -> None:
        prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
        self.underlay = [Path(p) for p in prefixes if p and not p.startswith(str(ROOT / ".run"))]
        self.sourced = "ROS_DISTRO" in os.environ and self._underlay_has("rclpy")
        if self.sourced and os.environ["ROS_DISTRO"] != "jazzy":
            raise SetupError(
                f"ROS 2 {os.environ['ROS_DISTRO']} is sourced, but rl-nav needs Jazzy. "
                "Source Jazzy, or use a terminal with no ROS."
            )
        self.has_wheels = (sys.platform, platform.machine()) == ("linux", "x86_64")
        self.home = ROOT / ".run" / ("ros" if self.sourced else "standalone")
        self.venv, self.install = self.home / "venv", self.home / "install"
        self.python = self.venv / "bin" / "python"
        self.environment = dict(os.environ, VIRTUAL_ENV=str(self.venv))
        prepend(self.environment, "PATH", [self.venv / "bin"])
        # pip compiles nothing, so without stored bytecode each start would take seconds longer.
        if self.environment.pop("PYTHONDONTWRITEBYTECODE", ""):
            self.environment["PYTHONPYCACHEPREFIX"] = str(self.home / "bytecode")

    def prepare(self, needs: Needs) -> dict[str, str]:
        """Do the steps that are missing, and return the environment to run in."""
        ros = needs.ros and (self.sourced or self.has_wheels)
        if needs.ros and not ros:
            say("no ROS 2 is sourced and it has no wheels for this system: running without nodes")
        self.home.mkdir(parents=True, exist_ok=True)
        with (self.home.parent / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if ros and not (self.home / "build.done").exists():
                check_build_tools()
            self._install(needs, ros)
            compiling = self._start_compiling() if ros else None
            if ros:
                self._build(needs.nav2)
            if compiling and compiling.wait() == 0:
                (self.home / "compile.done").write_text(self._compiled_sources())
        prepend(self.environment, "PYTHONPATH", SOURCES)
        return self.environment

    def _underlay_has(self, package: str) -> bool:
        index = Path("share", "ament_index", "resource_index", "packages", package)
        return any((prefix / index).exists() for prefix in self.underlay)

    def _step(self, name: str, inputs: object, action: Callable[[], None]) -> None:
        stamp = self.home / f"{name}.done"
        if not stamp.exists() or stamp.read_text() != str(inputs):
            stamp.unlink(missing_ok=True)
            action()
            stamp.write_text(str(inputs))

    def _call(self, *command: object, hint: str = "Run the same command to try again.") -> str:
        done = subprocess.run(
            list(map(str, command)),
            env=self.environment,
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            tail = "\n".join((done.stdout + done.stderr).splitlines()[-25:])
            raise SetupError(f"this step failed: {' '.join(map(str, command))}\n{tail}\n{hint}")
        return done.stdout

    def _install(self, needs: Needs, ros: bool) -> None:
        manifest = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
        extras, groups = manifest["project"]["optional-dependencies"], manifest["dependency-groups"]
        wanted = {"library": ["--editable", str(ROOT)]}
        if ros:
            wheels = [] if self.sourced else extras["ros"] + groups["messages"]
            wanted["ROS 2 tools"] = groups["build"] + wheels
        if needs.training:
            wanted["training tools"] = extras["train"]
        if needs.development:
            wanted["test tools"] = groups["dev"]
        # pip takes a half-copied package for a whole one, so an interrupted install starts over.
        unfinished = self.home / "installing"
        if unfinished.exists() or not self.python.exists():
            (self.home / "venv.done").unlink(missing_ok=True)
        self._step("venv", (ROOT, sys.version), self._create_venv)
        inputs = (manifest["project"]["dependencies"], digest([ROOT / "constraints.txt"]))
        for name, requirements in wanted.items():

            def install(name: str = name, requirements: list[str] = requirements) -> None:
                say(f"installing the {name}")
                unfinished.touch()
                pip = (self.python, "-m", "pip", "install", "--no-compile")
                self._call(*pip, "--constraint", self._constraints(), *requirements)
                unfinished.unlink()

            self._step(name.replace(" ", "-"), (requirements, inputs), install)

    def _create_venv(self) -> None:
        shutil.rmtree(self.home)
        self.home.mkdir()
        python = Path(sys.base_prefix, "bin", "python{}.{}".format(*sys.version_info))
        shared = ["--system-site-packages"] if self.sourced else []
        hint = "Install Python's venv module with: sudo apt install python3-venv"
        self._call(
            python if python.exists() else sys.executable,
            "-m",
            "venv",
            *shared,
            self.venv,
            hint=hint,
        )

    def _constraints(self) -> Path:
        pinned = ROOT / "constraints.txt"
        if not self.sourced:
            return pinned
        # ROS's compiled packages need the NumPy they were built with; the rest follow from it.
        numpy = self._call(self.python, "-c", "import numpy; print(numpy.__version__)").strip()
        # The checkers must agree everywhere, and colcon's linked install needs an older setuptools.
        kept = re.findall(
            r"^(?:torch|ruff|mypy|setuptools)[=<].*", pinned.read_text(), re.MULTILINE
        )
        relaxed = self.home / "constraints.txt"
        relaxed.write_text("\n".join([f"numpy=={numpy}", *kept]))
        return relaxed

    def _compiled_sources(self) -> str:
        files = (file for source in SOURCES for file in source.rglob("*.py"))
        return digest(file for file in files if b"rl_common.jit" in file.read_bytes())

    def _start_compiling(self) -> "subprocess.Popen[bytes] | None":
        """Compile the planner beside the build. Nodes do it themselves if this fails."""
        stamp = self.home / "compile.done"
        if stamp.exists() and stamp.read_text() == self._compiled_sources():
            return None
        say("compiling the planner")
        command = [str(self.python), "-m", "rl_planner.planning.warm_up"]
        return subprocess.Popen(command, env=self.environment, stdin=subprocess.DEVNULL)

    def _build(self, nav2: bool) -> None:
        if not self.sourced:
            for name in ("AMENT_PREFIX_PATH", "CMAKE_PREFIX_PATH"):
                prepend(self.environment, name, [self.venv])
        nav2 = nav2 or (self.install / "share" / "nav2_msgs").exists()
        names = ["tf2_msgs", "map_msgs", *(["nav2_msgs"] if nav2 else [])]
        # Ours must never shadow the real packages.
        interfaces = [INTERFACES / n for n in names if not (self.sourced and self._underlay_has(n))]
        described = [
            file for folder in (*interfaces, ROOT / "src" / "rl_msgs") for file in folder.rglob("*")
        ]
        manifests = [source / name for source in SOURCES for name in ("setup.py", "package.xml")]
        linked = sorted(map(str, [*ROOT.glob("launch/*.py"), *ROOT.glob("config/**/*.*")]))
        inputs = (digest(described + manifests), linked)
        self._step("build", inputs, lambda: self._colcon(interfaces))
        for name, folders in json.loads((self.home / "paths.json").read_text()).items():
            prepend(self.environment, name, folders)

    def _colcon(self, interfaces: list[Path]) -> None:
        say("building the ROS packages")
        check_build_tools()
        unfinished = self.home / "building"
        if unfinished.exists():
            for folder in (self.home / "build", self.install):
                shutil.rmtree(folder, ignore_errors=True)
        unfinished.touch()
        if not self.sourced:
            self._repoint_wheels()
        self._call(
            *(self.python, "-m", "colcon", "build", "--merge-install", "--symlink-install"),
            *("--base-paths", ROOT / "src", *interfaces),
            *("--cmake-args", "-DBUILD_TESTING=OFF", f"-DPython3_EXECUTABLE={self.python}"),
        )
        listing = self._call("bash", "-c", '. "$0" && env -0', self.install / "local_setup.bash")
        after = dict(item.split("=", 1) for item in listing.split("\0") if "=" in item)
        paths = {
            name: [p for p in after.get(name, "").split(os.pathsep) if p.startswith(str(self.home))]
            for name in SEARCH_PATHS
        }
        (self.home / "paths.json").write_text(json.dumps(paths))
        unfinished.unlink()

    def _repoint_wheels(self) -> None:
        """The wheels' CMake files name the include folders of the machine that built them."""
        numpy = self._call(self.python, "-c", "import numpy; print(numpy.get_include())").strip()
        for file in (self.venv / "share").rglob("*.cmake"):
            text = file.read_text()
            if "/opt/python/cp3" in text:
                ours = re.sub(
                    r'/opt/python/cp3[^";]*',
                    lambda found: numpy if "numpy" in found[0] else sysconfig.get_path("include"),
                    text,
                )
                file.write_text(ours)
