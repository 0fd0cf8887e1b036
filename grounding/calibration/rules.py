"""Distil a model's mistakes into a few rules on when not to pick something."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from grounding._inventory import Item, keywords
from grounding.calibration.fitting import Case
from grounding.choosing import Policy
from grounding.profiles import StoppingRule
from grounding.rendering import quoted

_MOST_RULES, _WORDS_A_RULE = 8, 4
_MODEL_ALONE = Policy(model_decides=True)
_OVEREAGER = (
    "If no record describes what the request asks for, say that nothing fits. Do not pick the nearest."
)


def propose_rules(cases: Sequence[Case]) -> list[StoppingRule]:
    wrong: dict[Item, list[Case]] = defaultdict(list)
    served: dict[Item, set[str]] = defaultdict(set)
    for case in cases:
        for item in case.expected:
            served[item].update(_words(case.question))
        if case.opinion.picks and case.opinion.picks[0] not in case.expected:
            wrong[case.opinion.picks[0]].append(case)
    overeager = any(not case.within_reach for mistakes in wrong.values() for case in mistakes)
    rules = [StoppingRule(text=_OVEREAGER)] if overeager else []
    everywhere = Counter(word for case in cases for word in _words(case.question))
    for item, mistakes in sorted(wrong.items(), key=lambda pair: -len(pair[1])):
        own = served[item].union(_words(f"{item.name} {item.description} {item.category}"))
        counts = Counter(word for case in mistakes for word in _words(case.question) if word not in own)
        # Frequent among these mistakes, and rare in other questions.
        topics = sorted(counts, key=lambda word: -(counts[word] ** 2) / everywhere[word])[:_WORDS_A_RULE]
        if topics:
            text = f"Do not pick {quoted(item.name)} for requests about: {', '.join(topics)}."
            rules.append(StoppingRule(text=text, item=item.id))
    return rules[:_MOST_RULES]


def rules_that_help(
    rules: Sequence[StoppingRule],
    held_out: Sequence[Case],
    ask_again: Callable[[Sequence[Case], Sequence[StoppingRule]], Sequence[Case]],
) -> list[StoppingRule]:
    """The rules under which the model did better on the held-out questions that they touch."""

    def touches(rule: StoppingRule, case: Case) -> bool:
        return rule.item is None or any(hit.item.id == rule.item for hit in case.hits)

    kept = []
    # Tried apart, or a good general rule would carry every other with it.
    for group in ([r for r in rules if r.item is None], [r for r in rules if r.item is not None]):
        before = {case.question: case for case in held_out if any(touches(rule, case) for rule in group)}
        after = ask_again(list(before.values()), group)
        gains = [
            (case, case.worth(_MODEL_ALONE) - before[case.question].worth(_MODEL_ALONE)) for case in after
        ]
        if sum(gain for _, gain in gains) > 0:
            kept += [rule for rule in group if sum(gain for case, gain in gains if touches(rule, case)) > 0]
    return kept


def _words(text: str) -> list[str]:
    return list(
        dict.fromkeys(word.casefold() for word in keywords(text) if len(word) > 2 and not word.isdigit())
    )
