"""The two papers' own figures. Their corpora and splits differ from ours, so they are context and not a ranking."""

JOINT_PAPER = "Zhang, Fu and Yu (2017)"
CRF_PAPER = "Fang et al. (2012)"

# By model kind; trained on Penn Chinese Treebank 6, scored on the authors' random split of the Weibo corpus.
JOINT_FIGURES: dict[str, dict[str, float]] = {
    "baseline": {"precision": 83.6, "recall": 82.8, "f": 83.2, "formal_cut_recall": 83.7, "informal_cut_recall": 54.1},
    "joint": {
        "precision": 86.4,
        "recall": 87.3,
        "f": 86.8,
        "formal_cut_recall": 88.1,
        "informal_cut_recall": 66.4,
        "detection_recall": 56.4,
    },
    "fcrf": {"precision": 85.5, "recall": 86.6, "f": 86.0, "detection_recall": 52.5},
}
BASELINE_FORMAL_F = 95.4  # on the treebank's own test set

# By step of the ablation, on the authors' trial set; the last is on the bakeoff's test set.
CRF_FIGURES: dict[str, dict[str, float]] = {
    "basic": {"f": 87.82},
    "masking": {"f": 85.87},
    "rules": {"f": 91.87},
    "active": {"f": 92.79},
    "final test": {"f": 93.65, "correct_sentences": 38.18},
}
