"""Conversion between spoken numbers and digits."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diglot.annotation.normalization import normalize_words
from diglot.annotation.results import Phone, Word
from diglot.text.mandarin import segment_words
from diglot.text.numbers import verbalize_numbers
from diglot.text.numbers.numerals import ENGLISH_VALUES, HAN_VALUES
from diglot.text.numbers.readings import list_readings
from diglot.text.spacing import join_words

SEEDED = settings(derandomize=True, deadline=None, max_examples=150, database=None)
SCALES = {"万": 10**4, "亿": 10**8, " million": 10**6, " billion": 10**9, "": 1}


def create_words(texts):
    return [Word(text, index, index + 1, "zh", 1) for index, text in enumerate(texts)]


def convert_text(text, script="simplified"):
    texts = text.split() if text.isascii() else segment_words(text)
    words = normalize_words(create_words(texts), script, "digits")
    assert (words[0].start, words[-1].end) == (0, len(texts))
    return join_words(word.text for word in words)


def parse_written(text):
    coefficient, scale = re.fullmatch(r"([\d.]+)(.*)", text).groups()
    return round(float(coefficient) * SCALES[scale])


@pytest.mark.parametrize(
    ("spoken", "expected"),
    [
        ("有三十五个人", "有35个人"),
        ("二零一九年涨了百分之三点五。", "2019年涨了3.5%。"),
        ("两万三千块", "23000块"),
        ("五百三十五里", "535里"),
        ("一点五亿", "1.5亿"),
        ("市值一亿二", "市值1.2亿"),
        ("三千万人", "3000万人"),
        ("三点五十分", "3点50分"),
        ("两点零五分", "2点05分"),
        ("十二点半", "12点半"),
        ("三点五个小时", "3.5个小时"),
        ("一九九八年五月三号", "1998年5月3号"),
        ("十五到二十万", "15到20万"),
        ("百分之三到五", "3%到5%"),
        ("ten to twenty million", "10 to 20 million"),
        ("第二十三届", "第23届"),
        ("等了十分钟", "等了10分钟"),
        ("电话幺三八零零幺三八零零零", "电话13800138000"),
        ("in twenty nineteen, thirty-five people", "in 2019, 35 people"),
        ("one hundred and twelve and two point five percent.", "112 and 2.5%."),
        ("a hundred and thirty", "130"),
        ("between one hundred and two hundred", "between 100 and 200"),
        ("between one hundred and fifty and two hundred", "between 150 and 200"),
        ("the twenty first century", "the 21st century"),
        ("on the twenty second of May", "on the 22nd of May"),
        ("nineteen oh five", "1905"),
        ("twenty five hundred", "2500"),
        ("One point five million", "1.5 million"),
        ("twenty, five", "20, five"),
        ("the first twenty seconds", "the first 20 seconds"),
    ],
)
def test_number_is_converted_whole(spoken, expected):
    assert convert_text(spoken) == expected


@pytest.mark.parametrize(
    "spoken",
    [
        "十五十六都有空",
        "一点一点地学",
        "七七八八",
        "三四十个",
        "二十几个",
        "一五一十",
        "十万火急",
        "三十而立",
        "一个十分重要的一点",
        "千万别一起",
        "二十分之一",
        "两到三万",
        "十二两",
        "三点一个会",
        "一二三四五",
        "星期三十点",
        "十五块五",
        "十一黄金周",
        "ten to twenty thousand",
        "at one point two people left",
        "one of the two has a million",
        "a few hundred and fifty",
        "between two hundred and five thousand",
        "twenty thirty minutes",
        "at ten thirty",
        "the nineteen nineties",
        "a twenty second video",
        "a tenth of a twenty-year-old",
        "one hundredth",
    ],
)
def test_ambiguous_number_stays_as_spoken(spoken):
    assert convert_text(spoken) == spoken


def test_number_keeps_the_script_of_its_units():
    assert convert_text("一点五亿个", "traditional") == "1.5億個"
    assert convert_text("五百三十五里", "traditional") == "535里"
    assert convert_text("兩萬三千塊", None) == "23000塊"


def test_number_is_not_merged_across_a_pause_or_speakers():
    paused = [Word("twenty", 0, 1, "en", 1), Word("five", 2, 3, "en", 1)]
    assert normalize_words(paused, "simplified", "digits") == paused
    dialogue = [Word("twenty", 0, 1, "en", 1, "S1"), Word("five", 1, 2, "en", 1, "S2")]
    assert [word.text for word in normalize_words(dialogue, None, "digits")] == ["20", "five"]


def test_merged_number_has_all_phones_and_the_lowest_confidence():
    phones = Phone("t", 0, 1), Phone("f", 1, 2)
    words = [
        Word("twenty", 0, 1, "en", 0.9, phones=phones[:1]),
        Word("five.", 1, 2, "en", 0.4, phones=phones[1:]),
    ]
    assert normalize_words(words, None, "digits") == [Word("25.", 0, 2, "en", 0.4, phones=phones)]


@SEEDED
@given(st.integers(10, 999_999), st.integers(0, 6))
def test_integer_survives_a_round_trip(coefficient, exponent):
    value = coefficient * 10**exponent
    assert parse_written(convert_text(verbalize_numbers(f"{value:,}").strip())) == value
    assert parse_written(convert_text(verbalize_numbers(f"共{value:,}个"))[1:-1]) == value


@SEEDED
@given(st.integers(0, 9999), st.from_regex(r"[0-9]{0,3}[1-9]", fullmatch=True))
def test_decimal_survives_a_round_trip(integer, fraction):
    for written in (f"{integer}.{fraction}%", f"涨了{integer}.{fraction}%"):
        assert convert_text(verbalize_numbers(written).strip()) == written


NUMBER_WORDS = [*HAN_VALUES, *ENGLISH_VALUES, *"点几第分个年月", "百分之"]
NUMBER_WORDS += ["and", "point", "a", "oh", "percent", "first", "the", "between", "trillion"]


@SEEDED
@given(
    st.lists(st.sampled_from(NUMBER_WORDS) | st.text(max_size=3), max_size=12),
    st.sampled_from(["simplified", "traditional", "traditional-hk"]),
)
def test_normalization_accepts_any_text(texts, script):
    words = normalize_words(create_words(texts), script, "digits")
    assert sum(word.end - word.start for word in words) == len(texts)


@SEEDED
@given(st.text("0123456789٣²½.,:/-%$°Cst年", max_size=20) | st.text(max_size=5))
def test_readings_have_no_digits(written):
    readings = [*list_readings(written, "zh"), *list_readings(written, "en")]
    assert not re.search(r"\d", "".join([*readings, verbalize_numbers(written)]))


@pytest.mark.parametrize(
    ("written", "language", "expected"),
    [
        ("3281138.48", "zh", "三百二十八万一千一百三十八点四八"),
        ("13812345678", "zh", "幺三八幺二三四五六七八"),
        ("555-0123", "en", "five five five oh one two three"),
        ("£130", "en", "a hundred and thirty pounds"),
        ("$3.50", "en", "three dollars and fifty cents"),
        ("3:05", "en", "three oh five"),
        ("2:30", "zh", "两点半"),
        ("2/3", "zh", "三分之二"),
        ("1990s", "en", "nineteen nineties"),
        ("21st", "en", "twenty-first"),
        ("50%", "zh", "百分之五十"),
        ("360", "en", "three sixty"),
        ("GPT-4", "zh", "GPT 四"),
        ("C++", "en", "C plus plus"),
        ("5km", "zh", "五 公里"),
    ],
)
def test_readings_include_the_spoken_form(written, language, expected):
    assert expected in list_readings(written, language)
