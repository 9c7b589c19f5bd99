"""Learn a language whose DFA has over two billion states as an NFA of 32."""

import blackbox_learn as bl


def thirty_first_from_the_end_is_a(word):
    return len(word) >= 31 and word[-31] == "a"


result = bl.learn(thirty_first_from_the_end_is_a, "ab", kind="nfa")
print(result)

expected = bl.from_regex("[ab]*a[ab]{30}")
print("Equal to the expression's canonical RFSA:", result.model == bl.canonical_rfsa(expected))
