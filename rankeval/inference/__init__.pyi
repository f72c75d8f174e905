from ._across import AcrossDatasets as AcrossDatasets, compare_across as compare_across
from ._bands import Band as Band, iroc_band as iroc_band, roc_band as roc_band
from ._compare import (
    Comparison as Comparison,
    Pairing as Pairing,
    all_pairs as all_pairs,
    check_design as check_design,
    compare as compare,
    compare_all as compare_all,
    grouped_pairing as grouped_pairing,
    pooled_pairing as pooled_pairing,
)
from ._estimate import Estimate as Estimate, estimate as estimate, estimate_from as estimate_from
from ._folds import corrected_interval as corrected_interval, corrected_p_value as corrected_p_value
from ._groups import (
    Average as Average,
    GroupResult as GroupResult,
    by_group as by_group,
    per_group as per_group,
    summarise as summarise,
)
from ._intervals import holm as holm
from ._problem import Problem as Problem, group_codes as group_codes, pose as pose
from ._series import Lags as Lags
from ._spread import spreads as spreads
