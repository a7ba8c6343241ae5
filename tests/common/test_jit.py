import os
import subprocess
import sys

CALLEE = "from rl_common.jit import compiled\n@compiled\ndef answer():\n    return {}\n"
CALLER = (
    "from rl_common.jit import compiled\nfrom rl_sim.callee import answer\n"
    "@compiled\ndef ask():\n    return answer()\n"
)


def test_a_cached_caller_follows_an_edit_to_its_callee_in_another_file(tmp_path):
    package = tmp_path / "rl_sim"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "caller.py").write_text(CALLER)
    script = "from rl_sim.caller import ask; print(ask(), sum(ask.stats.cache_hits.values()))"
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache")}

    def run(answer):
        (package / "callee.py").write_text(CALLEE.format(answer))
        command = [sys.executable, "-B", "-c", script]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert [run(1), run(1), run(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
