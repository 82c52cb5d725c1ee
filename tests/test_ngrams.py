"""N-gram estimation, storage, interpolation and the ARPA format."""

import math

import pytest

from diglot.errors import UsageError
from diglot.lm.arpa import read_arpa, to_arpa
from diglot.lm.estimation import estimate_ngram_model
from diglot.lm.interpolation import interpolate_models
from diglot.lm.ngrams import NGramModel


def estimate_model(lines, order=3):
    return estimate_ngram_model([line.split() for line in lines * 2], order, 10)


def get_distribution(model, history):
    history_ids = tuple(map(model.get_word_id, history.split()))
    return {
        word: math.exp(model.get_log_prob(history_ids, model.get_word_id(word)))
        for word in model.words
    }


def write_arpa(directory, lines):
    path = directory / "model.arpa"
    path.write_text("\r\n".join(lines), "utf-8-sig")
    return path


def test_estimated_model_is_normalized_and_survives_saving(tmp_path):
    model = estimate_model(["a b c", "a b d", "a b c", "b c a", "d"])
    for history in ("<s>", "a b", "</s> </s>"):
        assert sum(get_distribution(model, history).values()) == pytest.approx(1)
    model.save(tmp_path / "model.npz")
    entropy = NGramModel.load(tmp_path / "model.npz").compute_cross_entropy([*"abc"])
    assert entropy == pytest.approx(model.compute_cross_entropy([*"abc"]), abs=0.1)
    assert entropy < model.compute_cross_entropy([*"cba"])
    assert model.compute_cross_entropy([]) == math.log2(len(model.words))


@pytest.mark.parametrize("order", [2, 3])
def test_arpa_round_trip_preserves_the_model(tmp_path, order):
    lines = ["我 有 meeting", "我 有 课", "有 课"]
    model = read_arpa(write_arpa(tmp_path, to_arpa(estimate_model(lines).truncate_order(order))))
    for words in (["我", "有", "课"], ["课", "我", "new"]):
        expected = estimate_model(lines, order).compute_cross_entropy(words)
        assert model.compute_cross_entropy(words) == pytest.approx(expected, abs=1e-3)


def test_arpa_case_variants_are_summed(tmp_path):
    cased = estimate_model(["The cat", "see the dog", "see the cat", "see The end"], order=2)
    merged = read_arpa(write_arpa(tmp_path, to_arpa(cased)))
    assert "The" not in merged.words
    for history in ("", "see", "<s>"):
        expected = sum(get_distribution(cased, history)[word] for word in ("The", "the"))
        assert get_distribution(merged, history)["the"] == pytest.approx(expected, abs=1e-3)
    assert sum(get_distribution(merged, "the").values()) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("\\1-grams:\n-1 a", "lacks"), ("\\1-grams:\n-1 a\n\\2-grams:\n-1 a b\n\\end\\", "line 4")],
)
def test_malformed_arpa_file_is_rejected(tmp_path, text, cause):
    with pytest.raises(UsageError, match=cause):
        read_arpa(write_arpa(tmp_path, [text]))


def test_interpolated_model_has_both_vocabularies_and_is_normalized():
    models = [estimate_model([line] * 2) for line in ("a b c a", "a b x y")]
    distribution = get_distribution(interpolate_models(models, [0.5, 0.5]), "a b")
    assert sum(distribution.values()) == pytest.approx(1)
    assert min(distribution["c"], distribution["x"]) > 0.4
