"""Code-switched conversational text, drawn from the corpus or composed from its fragments."""

# Each word, with the pronunciation keys of the recorded units that can stand for it.
MANDARIN_FILLERS = {"呃": "e4 e2", "嗯": "en1", "啊": "a5 a1", "哦": "ou1 o4", "诶": "ai1 ai4"}
ENGLISH_FILLERS = {"uh": "e4 e2", "err": "e4 e2", "um": "am them", "ah": "a5 a1", "oh": "oh ou1"}
ENGLISH_FILLERS |= {"eh": "ai1 ai4", "wah": "wa1 wa3"}
SINGLISH_PARTICLES = {"lah": "la1 la5 la4", "lor": "luo2 luo4", "leh": "lei4 lie4", "mah": "ma5"}
SINGLISH_PARTICLES |= {"hor": "huo4 hou4", "meh": "mie4 mei2", "liao": "liao3 liao4", "ah": "a5 a1"}
SUBSTITUTES = MANDARIN_FILLERS | ENGLISH_FILLERS | SINGLISH_PARTICLES
DISCOURSE_MARKERS = "then,then,but,like,like,so,and,actually,because,cause,okay,yeah,maybe,I think"


def is_mandarin(unit):
    return unit[0] >= "〇"


def choose(items, random):
    return items[random.integers(len(items))]


class SentenceSampler:
    def __init__(self, texts, vocabulary):
        """`vocabulary` lists the English units that have recordings."""
        conversation = texts["zh-en.conversation"]
        self._mixed = [line for line in conversation if len(set(map(is_mandarin, line))) > 1]
        self._lectures = [s for s in texts["zh-en.lectures"] if len(set(map(is_mandarin, s))) > 1]
        self._conversation, self._vocabulary = conversation, vocabulary
        self._mandarin = [line for line in conversation if all(map(is_mandarin, line))] * 2
        self._mandarin += texts["zh.dialogue"] + texts["zh.everyday"]
        self._english = [line for line in conversation if not any(map(is_mandarin, line))] * 2
        self._english += texts["en.meetings"] + texts["en.everyday"]

    def draw_sentence(self, random):
        choice = random.random()
        if choice < 0.17:
            return self._replace_english(choose(self._mixed, random), random)
        if choice < 0.30:
            return choose(self._conversation, random)
        if choice < 0.33:
            return choose(self._lectures, random)[:40]
        if choice < 0.45:
            return self._draw_fragment(random.random() < 0.6, 25, random)
        units, use_mandarin = [], random.random() < 0.55
        for _ in range(random.choice([2, 2, 3, 3, 4, 5])):
            units += self._draw_clause(use_mandarin, random)
            use_mandarin ^= random.random() < 0.85
        return units

    def _replace_english(self, units, random):
        """Replace some English words, so that the decoder cannot memorize the lines."""
        return [
            choose(self._vocabulary, random) if len(unit[0]) > 3 and random.random() < 0.5 else unit
            for unit in units
        ]

    def _draw_clause(self, use_mandarin, random):
        units, choice = self._draw_fragment(use_mandarin, 10, random), random.random()
        if not use_mandarin and choice < 0.25:
            units = [choose(self._vocabulary, random)]
        elif not use_mandarin and choice < 0.55:
            units = [_to_unit(w) for w in choose(DISCOURSE_MARKERS.split(","), random).split()]
        if random.random() < 0.12:
            fillers = MANDARIN_FILLERS if use_mandarin else ENGLISH_FILLERS
            units = [_to_unit(choose(list(fillers), random)), *units]
        if random.random() < (0.02 if use_mandarin else 0.07):
            units = [*units, _to_unit(choose(list(SINGLISH_PARTICLES), random))]
        return units

    def _draw_fragment(self, use_mandarin, max_length, random):
        line = choose(self._mandarin if use_mandarin else self._english, random)
        start = 0 if random.random() < 0.65 else random.integers(len(line))
        return line[start : start + random.integers(2, max_length + 1)]


def _to_unit(word):
    return word, word.lower(), (), ""
