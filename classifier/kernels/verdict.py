"""A dictionary's sums to probabilities."""

from math import exp, inf, log, log1p, sqrt

from classifier.kernels.compiler import F64, U8, inlined
from classifier.kernels.entries import SIGNAL_COUNT, TESTS, WORD
from classifier.kernels.weigh import softmax

_FEW_WORDS = 15  # added to a page's, so that two words are not a whole page of them
_REPEATS = 0.3  # saying one word again and again is worth less than saying several


@inlined
def measure(
    sums: F64, width: int, labels: int, roles: F64, guard: int, guards: int, label: int, topic: int, step: float,
    padding: float, amount: int, signals: F64,
) -> None:  # fmt: skip
    """Write what a page says of a guarded label, in the order of `entries.SIGNALS`."""
    every, once = 4 * guard, 4 * (guards + guard) + 1  # the column after the labels' is for narrative words
    trade, against = roles[every], roles[every + 3]
    subject = roles[once + 1] + _REPEATS * (roles[every + 1] - roles[once + 1])
    offer = roles[once + 2] + _REPEATS * (roles[every + 2] - roles[once + 2])
    length = sqrt(1 + sums[width] / padding)
    hints, mention = step * sums[label] / length, step * sums[labels] / length
    selling, other = step * sums[labels + 1] / length, step * sums[topic] / length
    signals[0], signals[1] = 1.0, log(length)
    signals[2], signals[3], signals[4] = log1p(trade), log1p(subject), log1p(trade + roles[once] + subject)
    signals[5], signals[6], signals[7] = log1p(offer), log1p(against), against / length
    signals[8], signals[9], signals[10] = log1p(max(hints, 0.0) / 3), hints / length, mention / length
    signals[11], signals[12], signals[13] = selling, other, other / length
    named, words = 2 * roles[once] + roles[once + 1], amount / WORD + _FEW_WORDS
    signals[14], signals[15] = log1p(named), 10 * named / words
    signals[16] = log1p(100 * roles[4 * guards] / (words + 3 * _FEW_WORDS))


@inlined
def temper(scores: F64, labels: int, topics: int, even_lead: float, power: float) -> None:
    """Calibrate: Naïve Bayes makes too much of a large lead over the mean topic, and too little of a small one."""
    best, total = -inf, 0.0
    for label in range(labels):
        best = max(best, scores[label])
        total += scores[label] if scores[label] > -inf else 0.0
    factor = exp(-power * log((best - total / topics + 1) / (even_lead + 1)))
    for label in range(labels):
        scores[label] *= factor


def conclude(
    sums: F64, width: int, roles: F64, bias: F64, shape: F64, guarded: U8, tests: F64, guards: int,
    signals: F64, scores: F64, labels: int, amount: int,
) -> int:  # fmt: skip
    """Write each label's probability to `scores`, and return the best label.

    The topics share one softmax. A guarded label's odds are against all of them together, however well one fits. It
    has to pass every one of its tests, each a weighted sum of the page's signals: the odds against it are their sum.
    """
    step, sharpness, padding, power, guard_padding = shape[0], shape[1], shape[2], shape[3], shape[4]
    for label in range(labels):
        scores[label] = bias[label] + sharpness * step * sums[label] * exp(-power * log(sums[width] + padding))
    for guard in range(guards):
        scores[guarded[guard]] = -inf
    temper(scores, labels, labels - guards, shape[5], shape[6])
    topic = softmax(scores, labels)
    for guard in range(guards):
        measure(sums, width, labels, roles, guard, guards, guarded[guard], topic, step, guard_padding, amount, signals)
        against = 1e-12
        for test in range(TESTS):
            log_odds = 0.0
            for signal in range(SIGNAL_COUNT):
                log_odds += tests[(guard * TESTS + test) * SIGNAL_COUNT + signal] * signals[signal]
            against += exp(min(-log_odds, 50.0))
        scores[guarded[guard]] = 1 / against
    total, best = 0.0, 0
    for label in range(labels):
        total += scores[label]
        best = label if scores[label] > scores[best] else best
    for label in range(labels):
        scores[label] /= total
    return best


KERNELS = (conclude,)
