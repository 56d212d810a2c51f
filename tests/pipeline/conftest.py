import pytest

from microseg.pipeline.workspace import Workspace

RECIPE = """
[sources]
own.files = ["own.txt"]
held.files = ["held.txt"]

[dictionaries.default]
packaged = false
files = ["pairs.tsv"]
mine = ["prose.txt"]

[corpus]
sources = ["own"]
rhos = [0, 0.5]

[models.plain]
kind = "crf"
rho = 0
settings.iterations = 5

[models.noisy]
like = "plain"
rho = 0.5

[evaluate]
sets = ["held"]
peers = []
"""
FILES = {
    "recipe.toml": RECIPE,
    "own.txt": "你 在 说 什么\n这个 同学 喜欢 什么 东西\n我 喜欢 这个 朋友\n" * 10,
    "held.txt": "同学 在 说 神马|什么\n我 喜欢 童鞋|同学\n",
    "pairs.tsv": "神马\t什么\n",
    "prose.txt": "“童鞋”就是“同学”的谐音。\n",
}


@pytest.fixture
def workspace(tmp_path):
    """A workspace whose recipe takes a moment."""
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, "utf-8")
    return Workspace(tmp_path, tmp_path / "storage", offline=True)
