"""One suite of tests for every learner of deterministic machines."""

import pytest

import blackbox_learn as bl
from tests.support import KINDS, Playing, as_function, random_machine

pytestmark = pytest.mark.parametrize("algorithm", ["lsharp", "lstar", "lstar-classic", "lstar-col"])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("system", [Playing, as_function])
def test_random_targets_come_back_minimal(algorithm, kind, system):
    for seed in range(400):
        target = random_machine(kind, seed, 1 + seed % 12, "abc"[: 1 + seed % 3], 2 + seed % 2)
        result = bl.learn(
            system(target), target.inputs, kind.kind, algorithm, equivalence=target.differing_word
        )
        assert result.model == target, seed
