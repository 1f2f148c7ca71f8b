"""`learn` on the rated affordances: the paper's table 4 and figure 8, by 4-fold validation."""

from itertools import combinations

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.metrics import average_precision_score, f1_score

from benchmarks.harness import labelled, photo_vectors, publish
from photolore.encoder import Encoder
from photolore.facts.labels import LabelModel

FOLDS, MIN_POSITIVES, QUERY_POSITIVES, QUERIES = 4, 25, 50, 50


def logistic_regression(
    train: np.ndarray, truth: np.ndarray, test: np.ndarray, c: float
) -> np.ndarray:
    """One regression for each label, with scikit-learn's objective, solved together."""
    mean = train.mean(axis=0)
    train, test = (np.column_stack([x - mean, np.full(len(x), 0.2, "f4")]) for x in (train, test))
    start = np.log((truth.mean(axis=0) + 1e-3) / (1 - truth.mean(axis=0))).astype(np.float32)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(train.shape[1], -1).astype(np.float32)
        log_odds = train @ weights + start
        weights[-1] = 0  # the intercept is not penalised
        fit = np.logaddexp(0, log_odds).sum(dtype=float) - log_odds[truth].sum(dtype=float)
        slope = train.T @ (expit(log_odds) - truth) + weights / c
        return fit + (weights**2).sum(dtype=float) / 2 / c, slope.ravel().astype(float)

    zeros, options = np.zeros(train.shape[1] * truth.shape[1]), {"maxcor": 4, "ftol": 1e-5}
    found = minimize(loss, zeros, jac=True, method="L-BFGS-B", options=options).x
    return expit(test @ found.reshape(train.shape[1], -1) + start)


def main() -> None:
    encoder, rows = Encoder(), labelled("affordances")
    vectors, default = photo_vectors("affordances", encoder), LabelModel.default(encoder)
    listed = [
        [("scene", row["scene"]), *(("affordance", a) for a in row["affordances"].split(";") if a)]
        for row in rows
    ]
    names = sorted({label for labels in listed for label in labels})
    model = default.extended(names, encoder)
    columns = np.array([model.vocabulary.index(*label) for label in names])
    known = np.full((len(rows), len(model.vocabulary)), -1, np.int8)
    known[:, columns] = [[label in labels for label in names] for labels in map(set, listed)]
    actions = columns[[kind == "affordance" for kind, _ in names]]
    scored = actions[known[:, actions].sum(axis=0) >= MIN_POSITIVES]
    truth = known[:, scored] == 1
    folds = np.random.default_rng(0).permutation(len(rows)) % FOLDS
    tests = [folds == fold for fold in range(FOLDS)]

    def quality(method: str, by_fold: list[np.ndarray]) -> dict[str, object]:
        chances = np.empty(truth.shape)
        for test, found in zip(tests, by_fold, strict=True):
            chances[test] = found
        return {
            "method": method,
            "mAP": average_precision_score(truth, chances),
            "mF1": f1_score(truth, chances > 0.5, average="macro", zero_division=0),
            "log_loss": -np.log(np.where(truth, chances, 1 - chances)).mean(),
        }

    results = []
    predicted = default.marginals(vectors)[:, default.vocabulary.span("attribute").start :] > 0.5
    for name, inputs, choices in (
        ("features alone", vectors, (2, 4.5, 10)),
        ("attributes alone", predicted * np.float32(0.1), (10,)),
        ("attributes and features", np.hstack([predicted * np.float32(0.1), vectors]), (3,)),
    ):
        for c in choices:
            by_fold = [logistic_regression(inputs[~t], truth[~t], inputs[t], c) for t in tests]
            results.append(quality(f"{name}, C={c}", by_fold))
    learned = [model.learn(vectors[~test], known[~test])[0] for test in tests]
    marginals = [fit.marginals(vectors[test]) for fit, test in zip(learned, tests, strict=True)]
    results.append(quality("full model", [found[:, scored] for found in marginals]))
    publish("affordances", results)

    holds = known == 1
    singles = [(label,) for label in columns if holds[:, label].sum() >= QUERY_POSITIVES]
    pairs = [
        first + second
        for first, second in combinations(singles, 2)
        if holds[:, first + second].all(axis=1).sum() >= QUERY_POSITIVES
    ]
    precisions = {}
    for size, candidates in (("one label", singles), ("two labels", pairs)):
        for query in np.random.default_rng(0).permutation(candidates)[:QUERIES]:
            wanted, scores = holds[:, query].all(axis=1), np.empty((3, len(rows)))
            for fit, found, test in zip(learned, marginals, tests, strict=True):
                if len(query) == 1:
                    scores[0, test] = found[:, query[0]]
                else:
                    worlds, p = fit.joint(vectors[test], None, query.tolist())
                    scores[0, test] = p @ worlds.all(axis=1)
                positives = vectors[wanted & ~test]
                scores[1, test] = (vectors[test] @ positives.T).max(axis=1)
                scores[2, test] = -np.linalg.norm(vectors[test] - positives.mean(axis=0), axis=1)
            for method, score in zip(("model", "NNall", "NNmean"), scores, strict=True):
                hits = wanted[np.argsort(-score)[:50]].cumsum() / np.arange(1, 51)
                precisions.setdefault(f"{method}, {size}", []).append(hits)
    means = {name: np.mean(curves, axis=0) for name, curves in precisions.items()}
    publish("retrieval", [{"k": k + 1} | {n: m[k] for n, m in means.items()} for k in range(50)])


if __name__ == "__main__":
    main()
