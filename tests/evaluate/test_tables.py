import json
import re

import polars as pl

from microseg.evaluate.report.tables import METRICS, markdown_tables
from microseg.evaluate.results import SCORES, with_as_published

FAMILIARITY = [
    f"{group}_{name}" for group in ("seen", "unseen") for name in ("words", "cut_recall", "detection_recall")
]


def row(model, f, set="weibo-test", kind="joint", table="", adapted=False, seed=0, **swept):
    about = {"set": set, "model": model, "seed": seed, "kind": kind, "table": table, "adapted": adapted}
    about["as_published"] = swept.pop("as_published", False)
    return about | {"swept": json.dumps(swept)} | dict.fromkeys([*METRICS, *FAMILIARITY], 0.0) | {"f": float(f)}


def tables(*rows):
    return markdown_tables(pl.DataFrame(rows))


def columns(markdown, *names):
    header, _, *body = (line[2:-2].split(" | ") for line in markdown.splitlines() if line.startswith("|"))
    return [tuple(cells[header.index(name)] for name in names) for cells in body]


def test_the_main_table_has_mean_spread_labels_and_the_published_figures():
    main = tables(
        row("jieba", 80, kind="peer"),
        *(row("joint", f, table="main", seed=f) for f in (86, 88, 90)),
        row("joint", 50, set="validation", table="main"),
        row("leaked", 91, table="main", as_published=True),
        row("fast", 92, kind="fast", adapted=True) | {"detection_recall": 50.0},
        row("joint-rho", 1, table="rho", rho=0.1),
    )["main"]
    assert columns(main, "Model", "Labels", "Seeds", "F", "Detect R") == [
        ("fast", "adapted", "1", "92.00", "50.00"),
        ("joint", "no Weibo labels", "3", "88.00 ± 2.00", "–"),
        ("leaked (as published †)", "no Weibo labels", "1", "91.00", "–"),
        ("jieba", "no Weibo labels", "1", "80.00", "–"),
        ("published: joint", "their own data", "–", "86.8", "56.4"),
    ]
    assert "On weibo-test." in main
    assert "contain test words" in main


def test_scores_stored_by_the_first_release_keep_their_dagger():
    stored = pl.DataFrame([row("joint-published", 91), row("joint", 90)]).drop("as_published")
    assert with_as_published(stored)["as_published"].to_list() == [True, False]


def test_published_figures_stand_only_beside_weibo():
    assert "published" not in tables(row("joint", 80, set="validation"))["main"].lower()


def test_a_sweep_is_on_dev_in_numeric_order_with_a_series_for_each_model_or_choice():
    beams = [
        row(f"{kind}-beam-beam={beam}", beam + len(set), set, kind, "beam", beam=beam)
        for beam in (16, 2)
        for kind in ("joint", "baseline")
        for set in ("weibo-test", "weibo-dev")
    ]
    found = tables(*beams, row("crf-share=0.1-choice=random", 70, table="active", share=0.1, choice="random"))
    assert list(found) == ["beam", "active"]
    assert columns(found["beam"], "Series", "Beam", "F") == [
        (f"{kind}-beam", *point) for kind in ("baseline", "joint") for point in (("2", "11.00"), ("16", "25.00"))
    ]
    assert columns(found["active"], "Series", "Share of gaps labelled") == [("random", "0.1")]


def test_the_ablation_keeps_its_order_and_names_a_model_that_it_cannot_show():
    steps = [row(f"crf-{name}", 80, "weibo-dev", "crf", "crf") for name in ("rules", "basic", "masking")]
    crf = tables(*steps, row("crf-active", 81, "weibo-dev-held", "crf", "crf", adapted=True))["crf"]
    assert columns(crf, "Model", "F")[:4] == [
        *((f"crf-{name}", "80.00") for name in ("basic", "masking", "rules")),
        ("published: basic", "87.82"),
    ]
    assert "crf-active had no score" in crf


def test_the_baseline_shows_the_drop_from_formal_text():
    found = tables(row("baseline", 85, kind="baseline"), row("baseline", 96, "people-daily-test", "baseline"))
    assert columns(found["formal"], "people-daily-test", "weibo-test") == [("96.00", "85.00")]


def test_users_names_are_escaped_and_keys_suit_prefect():
    found = tables(row("a|b<i>", 80, table="My Table!"))
    assert all(re.fullmatch("[a-z0-9-]+", key) for key in found)
    assert [columns(table, "Model") for table in found.values()] == [[(r"a\|b\<i\>",)]]


def test_no_scores_give_no_tables():
    assert markdown_tables(SCORES.to_frame()) == markdown_tables(pl.DataFrame()) == {}
