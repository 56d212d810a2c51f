"""The report as a stage."""

from collections.abc import Sequence
from pathlib import Path

from microseg.store.runs import REPORT

TEMPLATES = Path(__file__).parents[1] / "evaluate" / "report" / "templates"


def report_stage(out: Path, *, title: str, artifacts: Sequence[Path], notes: Sequence[str], templates: Path) -> None:
    """Write report.html. `templates` is only there to be hashed, as an input that the code's hash would miss."""
    from microseg.evaluate.report.html import write_report  # a cached report need not wait for Matplotlib

    write_report(out / REPORT, title=title, artifacts=artifacts, notes=notes)
