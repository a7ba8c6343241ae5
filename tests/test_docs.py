import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.ros
def test_the_reference_is_up_to_date():
    tool = runpy.run_path(ROOT / "tools" / "reference.py")
    assert tool["PAGE"].read_text() == tool["reference"](), "run tools/reference.py"


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_links_lead_somewhere_and_no_table_of_figures_is_empty(page):
    text = page.read_text()
    assert [
        link
        for link in re.findall(r"\]\((?!http)([^)#]+)", text)
        if not (page.parent / link).exists()
    ] == []
    assert "-->\n<!-- end" not in text
