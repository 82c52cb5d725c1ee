"""Tokenization, script conversion and the lexicon."""

import subprocess
import sys

import pytest

from diglot.annotation.normalization import normalize_words
from diglot.annotation.results import Word
from diglot.asr.whisper.detokenization import detokenize_mixed, detokenize_other
from diglot.errors import UsageError
from diglot.lexicon.lookup import pronounce_word
from diglot.lexicon.phones import PHONES
from diglot.text.languages import to_codes
from diglot.text.spacing import join_words
from diglot.text.units import split_words


def normalize_text(text, script, numbers="words", protected=(), language="zh"):
    """Normalize the words of `text`, which are separated by spaces."""
    words = [Word(word, index, index + 1, language, 1) for index, word in enumerate(text.split())]
    return " ".join(word.text for word in normalize_words(words, script, numbers, protected))


def join_decoded_words(words):
    return join_words(word.text + word.punctuation for word in words)


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("银行", "i n h ɑ ŋ"),
        ("行走", "ɕ i ŋ ts oʊ"),
        ("学", "ɕ ɥ ɛ"),
        ("meeting", "m i t ɪ ŋ"),
        ("blorfing", "b l ɔ ɹ f ɪ ŋ"),
        ("GPT四", "dʒ i p i t i s ɨ"),
        ("C plus", "s i p l ʌ s"),
    ],
)
def test_both_languages_use_one_phone_set(word, expected):
    assert " ".join(PHONES[phone] for phone in pronounce_word(word)) == expected


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("the", "ə"),
        ("but", "ʌ"),
        ("button", "ʌə"),
        ("above", "əʌ"),
        ("another", "əʌ"),
        ("company", "ʌə"),
        ("compare", "ə"),
        ("support", "ə"),
        ("result", "ʌ"),
        ("useful", "ə"),
    ],
)
def test_schwa_is_distinguished_from_the_stressed_vowel(word, expected):
    phones = (PHONES[phone] for phone in pronounce_word(word))
    assert "".join(phone for phone in phones if phone in "əʌ") == expected


def test_dictionaries_are_not_loaded_on_import():
    script = "import sys, diglot.lexicon.lookup; print({'rjieba', 'pypinyin'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_period_without_a_space_separates_words():
    text = "in a fortnight.In the U.S.A with Node.js"
    assert split_words(text) == ["in", "a", "fortnight", "In", "the", "U.S.A", "with", "Node.js"]


def test_full_width_letters_are_spaced_like_ascii():
    assert join_words(["at", "ＩＢＭ", "today，", "OK", "好"]) == "at ＩＢＭ today，OK好"


def test_detokenization_capitalizes_sentences_and_matches_punctuation_width():
    words = detokenize_mixed(["好.after that,iPhone很好。iPhone etc. and".encode()], [0.0])
    assert join_decoded_words(words) == "好。After that, iPhone很好。iPhone etc. and"


def test_cantonese_gets_full_width_punctuation_and_spanish_does_not():
    words, _ = detokenize_other(["係咪?唔係,sí, claro".encode()], [0.0])
    assert join_decoded_words(words) == "係咪？唔係，sí, claro"


def test_language_names_and_tags_map_to_codes():
    assert to_codes("cmn, zh-CN,Mandarin,English,Cantonese,spa") == ("zh", "en", "yue", "es")
    with pytest.raises(UsageError):
        to_codes("???")


@pytest.mark.parametrize(
    ("text", "script", "expected"),
    [
        ("被 发送", "traditional", "被 發送"),
        ("皮肤 发炎", "traditional", "皮膚 發炎"),
        ("邮件 被 发 了", "traditional", "郵件 被 發 了"),
        ("头 发 很 长", "traditional", "頭 髮 很 長"),
        ("这 只 猫 三天 后 来", "traditional", "這 隻 貓 三天 後 來"),
        ("里面 着急 说", "traditional-tw", "裡面 著急 說"),
        ("里面 着急 说", "traditional-hk", "裏面 着急 説"),
        ("裡面 著急 說", "traditional-hk", "裏面 着急 説"),
        ("裏面 着急 説", "traditional", "裡面 著急 說"),
        ("他們 看著 這本 名著", "simplified", "他们 看着 这本 名著"),
        ("效果 显著 什么", "simplified", "效果 显著 什么"),
        ("被髮 左衽", "traditional", "被髮 左衽"),
    ],
)
def test_script_conversion_respects_word_boundaries_and_variants(text, script, expected):
    assert normalize_text(text, script) == expected


def test_protected_spellings_are_not_converted():
    protected = ["范有靖", "三十六氪", "Twenty One Pilots"]
    text = "范 有靖， 范围 三十六 氪 三十六 Twenty One Pilots"
    expected = "范 有靖， 範圍 三十六 氪 36 Twenty One Pilots"
    assert normalize_text(text, "traditional", "digits", protected) == expected


@pytest.mark.parametrize(("text", "language"), [("係咪 三十個", "yue"), ("国 三十", "ja")])
def test_other_languages_are_not_converted(text, language):
    for script in ("simplified", "traditional"):
        assert normalize_text(text, script, "digits", language=language) == text
