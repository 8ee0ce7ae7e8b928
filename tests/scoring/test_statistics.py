import numpy as np
import pytest
from scipy import stats

from lm_eval_legal.scoring.statistics import Design


def test_statistics_agree_with_scipy():
    one, other = np.random.default_rng(1).beta(2, 5, (2, 300))
    design = Design([[str(n) for n in range(300)]])
    assert design.intervals([[one]], "mrp")[0] == pytest.approx(
        stats.bootstrap([one], np.mean, method="percentile").confidence_interval, abs=0.003
    )
    assert design.p_values([[one], [other]])[0, 1] == pytest.approx(
        stats.ttest_rel(one, other).pvalue, abs=0.04
    )


def test_the_paired_test_is_scipys_for_every_pair():
    systems = np.random.default_rng(2).beta(2, 5, (4, 60)) + np.array([[0], [0.02], [0.06], [0.2]])
    p_values = Design([[str(n) for n in range(60)]]).p_values([[values] for values in systems])
    for (one, other), p in p_values.items():
        test = stats.permutation_test(
            [systems[one] - systems[other]], np.mean, permutation_type="samples", rng=0
        )
        assert p == pytest.approx(test.pvalue, abs=0.03)
    assert len(p_values) == 6
