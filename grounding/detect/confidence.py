"""How sure the detector must be to report a name, and to fail an answer for it."""

import math

REPORT_CONFIDENCE = 0.74
BLOCK_CONFIDENCE = 0.95

_TEMPERED_ABOVE = 0.78
_SHORT_TEXT = 200
_CAUTION_GROWTH = 1.7
_MOST_CAUTION = 5.5


def tempered(probability: float, text_length: int) -> float:
    """The confidence for a name that the tagger gave this probability.

    One false alarm fails a whole answer, and a long answer has many chances to raise one. So the log-odds
    of likely names shrink as the text grows. What gets reported does not depend on length.
    """
    if probability <= _TEMPERED_ABOVE:
        return probability
    caution = min(1 + _CAUTION_GROWTH * math.log(max(text_length / _SHORT_TEXT, 1)), _MOST_CAUTION)
    level = _log_odds(_TEMPERED_ABOVE)
    return 1 / (1 + math.exp(-level - (_log_odds(probability) - level) / caution))


def _log_odds(probability: float) -> float:
    return math.log(probability / max(1 - probability, 1e-7))
