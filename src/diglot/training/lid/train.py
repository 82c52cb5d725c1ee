"""Training of all the language identification models of a bundle."""

from collections.abc import Sequence
from pathlib import Path

from diglot.acoustic.bundle import CLASSIFIER_FILENAME, GMM_SVM_FILENAME, PERCEPTRON_FILENAME
from diglot.acoustic.model import AcousticModel
from diglot.lid.features import LidFeatureExtractor
from diglot.lid.serialization import save_classifier, save_gmm_svm, save_perceptron
from diglot.manifests.clip import Clip
from diglot.training.data.augmentation import Augmenter
from diglot.training.data.utterances import is_transcribed
from diglot.training.lid.classifier import fit_classifier
from diglot.training.lid.examples import LidExampleBuilder
from diglot.training.lid.gmm_svm import fit_gmm_svm
from diglot.training.lid.lvcsr import fit_lvcsr
from diglot.training.lid.sampling import draw_examples


def train_lid_models(
    acoustic_model: AcousticModel,
    clips: Sequence[Clip],
    augmenter: Augmenter,
    cache_directory: Path,
    output_directory: Path,
) -> tuple[str, ...]:
    """Write the GMM-SVM, Lim's perceptron and the classifier. Return the enrolled languages."""
    gmm_svm = fit_gmm_svm(list(filter(is_transcribed, clips)), augmenter)
    save_gmm_svm(gmm_svm, output_directory / GMM_SVM_FILENAME)
    builder = LidExampleBuilder(LidFeatureExtractor(acoustic_model), augmenter, cache_directory)
    examples = draw_examples(clips, builder)
    save_perceptron(fit_lvcsr(examples), output_directory / PERCEPTRON_FILENAME)
    classifier = fit_classifier(examples, acoustic_model.whisper_languages)
    save_classifier(classifier, output_directory / CLASSIFIER_FILENAME)
    return classifier.prototypes.languages
