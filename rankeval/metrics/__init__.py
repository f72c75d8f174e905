"""Arrays in, numbers and curves out."""

from rankeval.exceptions import (
    InputError as InputError,
    RankevalWarning as RankevalWarning,
    TiedLabelsWarning as TiedLabelsWarning,
    UndefinedMetricWarning as UndefinedMetricWarning,
)
from rankeval.metrics._classes import check_classes as check_classes
from rankeval.metrics._columns import (
    Converted as Converted,
    NotOrderedError as NotOrderedError,
    as_series as as_series,
    convert as convert,
    library as library,
)
from rankeval.metrics._counting import (
    DOWN as DOWN,
    UP as UP,
    excess_behind as excess_behind,
    new_tree as new_tree,
)
from rankeval.metrics._criteria import (
    CMA as CMA,
    CONCORDANCE as CONCORDANCE,
    CRITERIA as CRITERIA,
    Criterion as Criterion,
    Levels as Levels,
    sum_after as sum_after,
    sum_before as sum_before,
    sum_by as sum_by,
)
from rankeval.metrics._functions import (
    SPEARMAN as SPEARMAN,
    Weighting as Weighting,
    cma as cma,
    concordance as concordance,
    cpa as cpa,
    iauc as iauc,
    iauc_statistic as iauc_statistic,
    kendall_tau as kendall_tau,
    mse as mse,
    spearman as spearman,
    tau_statistic as tau_statistic,
)
from rankeval.metrics._inputs import (
    NanPolicy as NanPolicy,
    as_floats_if_exact as as_floats_if_exact,
    as_numbers as as_numbers,
    as_ordered as as_ordered,
    check_pair as check_pair,
    check_rows as check_rows,
    check_weights as check_weights,
    reversed_order as reversed_order,
    warn_of_different_indexes as warn_of_different_indexes,
)
from rankeval.metrics._iroc import (
    AucProfile as AucProfile,
    IrocCurve as IrocCurve,
    auc_profile as auc_profile,
    iroc_curve as iroc_curve,
    iroc_of as iroc_of,
)
from rankeval.metrics._ranking import rank as rank, rank_within as rank_within
from rankeval.metrics._registry import (
    Metric as Metric,
    available_metrics as available_metrics,
    get_metric as get_metric,
    register_metric as register_metric,
    takes as takes,
)
from rankeval.metrics._roc import (
    RocCurve as RocCurve,
    area_under as area_under,
    auc as auc,
    check_max_fpr as check_max_fpr,
    corners as corners,
    own_values as own_values,
    roc_curve as roc_curve,
)
from rankeval.metrics._sample import (
    Sample as Sample,
    ranked as ranked,
    ranked_within as ranked_within,
    rescaled as rescaled,
)
from rankeval.metrics._scoring import (
    evaluate as evaluate,
    model_scores as model_scores,
    scorer as scorer,
)
from rankeval.metrics._statistics import Statistic as Statistic, warn_undefined as warn_undefined
