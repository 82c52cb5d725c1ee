"""Calibration of word confidence, by cross-validation, and the coefficients that fit the clips."""

import numpy as np
from harness import create_parser, print_header, print_row
from rapidfuzz.distance import Levenshtein
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from utterances import read_utterances

import diglot
from diglot.alignment.words import align_phones
from diglot.decoding.config import DecodingConfig
from diglot.evaluation.rates import compute_calibration_error
from diglot.evaluation.tokens import tokenize_text
from diglot.lexicon.lookup import pronounce_word
from diglot.manifests.read import read_manifest
from diglot.pipeline.confidence import COEFFICIENTS, compute_confidence_features
from diglot.text.languages import CODE_SWITCH_LANGUAGES


def mark_correct_words(reference, texts):
    """Return whether all tokens of each of `texts` match `reference`, after edit alignment."""
    tokens = list(map(tokenize_text, texts))
    word_indices = [index for index, each in enumerate(tokens) for _ in each]
    edits = Levenshtein.editops(tokenize_text(reference), [t for each in tokens for t in each])
    incorrect = {word_indices[edit.dest_pos] for edit in edits if edit.tag != "delete"}
    return [index not in incorrect for index in range(len(texts))]


def decode_words(model, clip):
    """Yield the text and the confidence features of each word of `clip`."""
    for utterance in read_utterances(model, clip):
        words = model.recognizer.decode_utterance(utterance, DecodingConfig())[0].words
        texts = [word.text for word in words]
        alignments = align_phones(texts, utterance.emissions, utterance.waveform)
        for word, alignment in zip(words, alignments, strict=True):
            emissions = utterance.emissions[alignment.spike_frames]
            phone_match = emissions.compute_phone_match(pronounce_word(word.text))
            yield word.text, compute_confidence_features(word.log_prob, phone_match)


def main() -> None:
    parser = create_parser(__doc__)
    args = parser.parse_args()
    model, rows = diglot.load(), []
    for clip_index, clip in enumerate(read_manifest(args.manifest)):
        if clip.text and set(clip.languages) <= set(CODE_SWITCH_LANGUAGES):
            words = list(decode_words(model, clip))
            labels = mark_correct_words(clip.text, [text for text, _ in words])
            rows += [
                (each[1], label, clip_index) for each, label in zip(words, labels, strict=True)
            ]
    features, labels, clip_indices = map(np.array, zip(*rows, strict=True))
    regression = LogisticRegression(fit_intercept=False)
    estimates = {
        "Packaged": 1 / (1 + np.exp(-features @ COEFFICIENTS)),
        "Refitted, five folds": cross_val_predict(
            regression,
            features,
            labels,
            groups=clip_indices,
            cv=GroupKFold(),
            method="predict_proba",
        )[:, 1],
    }
    print(f"{len(labels)} words, {100 * labels.mean():.1f}% correct")
    print_header("Coefficients", "Mean confidence", "Calibration error", "ROC area")
    for name, confidence in estimates.items():
        error, area = (
            compute_calibration_error(confidence, labels),
            roc_auc_score(labels, confidence),
        )
        print_row(name, f"{100 * confidence.mean():.1f}", error, f"{area:.2f}")
    print("\nBest fit:", regression.fit(features, labels).coef_[0].round(2).tolist())


if __name__ == "__main__":
    main()
