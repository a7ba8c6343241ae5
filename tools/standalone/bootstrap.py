"""What `./run` does with its arguments. Standard library only: nothing is installed yet."""

import os
import subprocess
import sys

from workspace import ROOT, Needs, SetupError, Workspace

USAGE = """\
./run demo grid      set up if needed, run the main job, exit
./run test [ARGS]    lint, type-check and test; with ARGS, only pytest ARGS
./run build          build the ROS packages for `ros2 launch`
./run exec CMD...    any command, with the workspace and the test and benchmark dependencies
./run ARGS...        rl-nav ARGS...  (see ./run --help)"""
NAV2_STACKS = {"robot", "navigate", "nav2_planner"}


def needs_of(arguments: list[str]) -> Needs:
    command, words = arguments[0], set(arguments)
    if command in ("test", "exec"):
        return Needs(ros=True, nav2=True, training=True, development=True)
    if "--help" in words:
        return Needs()
    return Needs(
        ros=command in ("demo", "up", "build", "preflight"),
        nav2=command in ("build", "preflight")
        or (command in ("demo", "up") and bool(words & NAV2_STACKS)),
        training=command in ("train", "reproduce"),
    )


def test(arguments: list[str], environment: dict[str, str]) -> int:
    checks = [["pytest", *arguments]]
    if not arguments:
        lint = [["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"]]
        checks = [*lint, ["pytest", "-q", "-n", "2", "--dist", "loadfile"]]
    for check in checks:
        if status := subprocess.call(check, cwd=ROOT, env=environment):
            return status
    return 0


def main(arguments: list[str]) -> int:
    if arguments in ([], ["exec"]):
        print(USAGE, file=sys.stderr)
        return 2
    workspace = Workspace()
    environment = workspace.prepare(needs_of(arguments))
    if arguments[0] == "test":
        return test(arguments[1:], environment)
    if arguments[0] == "build":
        print(f"Built. In each terminal: source {workspace.install / 'setup.bash'}")
        return 0
    command = arguments[1:] if arguments[0] == "exec" else ["rl-nav", *arguments]
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        raise SetupError(f"cannot run {command[0]}: {error.strerror}") from None


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except SetupError as failure:
        print(f"run: {failure}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
