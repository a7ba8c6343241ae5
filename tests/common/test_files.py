import pytest

from rl_common.errors import InputError
from rl_common.files import atomic_path, read_yaml


def test_a_failed_write_leaves_the_earlier_file_and_no_scratch(tmp_path):
    file = tmp_path / "kept.txt"
    file.write_text("whole")
    with pytest.raises(InputError, match="No space"), atomic_path(file) as scratch:
        scratch.write_text("ha")
        raise OSError(28, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]


def test_aliases_that_expand_without_bound_are_refused(tmp_path):
    lines = ["a0: &a0 [1, 1]", *(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]" for i in range(40))]
    (tmp_path / "f.yaml").write_text("\n".join(lines))
    with pytest.raises(InputError, match="limit"):
        read_yaml(tmp_path / "f.yaml")
