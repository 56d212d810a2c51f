"""Fill the tables and plots of docs/results.md from the figures in benchmarks/results/.

microseg tables paper --export benchmarks/results
python benchmarks/update_results.py [PAGE RESULTS...]
"""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

from microseg.errors import MicrosegError
from microseg.evaluate.report.export import Results
from microseg.evaluate.report.plots import learning_plot, result_plots
from microseg.evaluate.report.tables import result_tables

ROOT = Path(__file__).parents[1]
OPENING = re.compile(r"^<!-- results: (?P<name>[\w.=+-]+)/(?P<key>[\w-]+)(?P<plot>\.svg)? -->\n", re.MULTILINE)
CLOSING = "<!-- /results -->"


def rewrite_page(page: Path, results: Sequence[Results]) -> list[str]:
    """Fill the regions that name one of the results, and write their plots to plots/ beside the page.

    A region opens with `<!-- results: paper/main -->`, or `paper/rho.svg` for a plot. Returns those filled.
    """
    text = page.read_text("utf-8")
    tables = {each.name: {t.key: t for t in result_tables(each.scores, each.differences)} for each in results}
    plots = {each.name: result_plots(each.scores, each.differences) for each in results}
    for each in results:
        plots[each.name] |= {"curves": learning_plot(each.curves)} if each.curves else {}
    files, filled, pieces, done = {}, [], [], 0
    for opening in OPENING.finditer(text):
        name, key, is_plot = opening.groups()
        place = f"{page}:{text.count(chr(10), 0, opening.start()) + 1}"
        end = text.find(CLOSING, opening.end())
        if end < 0 or OPENING.search(text, opening.end(), end):
            raise MicrosegError(f"{place}: this region never ends; put {CLOSING} on a line after it")
        if name not in tables:
            continue
        if key not in (known := plots[name] if is_plot else tables[name]):
            raise MicrosegError(f'{place}: {name} has no "{key}{is_plot or ""}"; choose from: {", ".join(known)}')
        if is_plot:
            files[page.parent / "plots" / f"{name}-{key}.svg"] = plots[name][key] + "\n"
            title = "Learning curves" if key == "curves" else tables[name][key].title
            content = f"![{title}](plots/{name}-{key}.svg)\n"
        else:
            content = tables[name][key].markdown()
        pieces += [text[done : opening.end()], f"\n{content}\n"]
        filled.append(f"{name}/{key}{is_plot or ''}")
        done = end
    if not filled:
        example = f"<!-- results: {results[0].name}/scores -->"
        raise MicrosegError(f"{page}: no region names these results; add the lines {example} and {CLOSING}")
    for path, content in (*files.items(), (page, "".join([*pieces, text[done:]]))):
        path.parent.mkdir(exist_ok=True)
        path.write_text(content, "utf-8")
    return filled


if __name__ == "__main__":
    page, *sources = sys.argv[1:] or [ROOT / "docs/results.md", *sorted(ROOT.glob("benchmarks/results/*"))]
    print(*rewrite_page(Path(page), [Results.find(str(source), Path("storage")) for source in sources]))
