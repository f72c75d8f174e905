from ._across import AcrossDatasets as AcrossDatasets, compare_across as compare_across
from ._bands import Band as Band, iroc_band as iroc_band, roc_band as roc_band
from ._compare import (
    Comparison as Comparison,
    Design as Design,
    all_pairs as all_pairs,
    compare as compare,
    compare_all as compare_all,
)
from ._estimate import Estimate as Estimate, estimate as estimate, estimate_from as estimate_from
from ._folds import corrected_interval as corrected_interval, corrected_p_value as corrected_p_value
from ._groups import (
    Average as Average,
    GroupResult as GroupResult,
    PerGroup as PerGroup,
    by_group as by_group,
    mean_value as mean_value,
    summarise as summarise,
)
from ._intervals import holm as holm
from ._series import Lags as Lags
from ._spread import warn_of_target as warn_of_target
