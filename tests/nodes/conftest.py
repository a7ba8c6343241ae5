from contextlib import ExitStack

import pytest
from ros_bench import running


@pytest.fixture
def start():
    with ExitStack() as stacks:
        yield lambda *given, **options: stacks.enter_context(running(*given, **options))
