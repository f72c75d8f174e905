from ._across import AcrossDatasets as AcrossDatasets, compare_across as compare_across
from ._bands import Band as Band, iroc_band as iroc_band, roc_band as roc_band
from ._compare import Comparison as Comparison, compare as compare, compare_all as compare_all
from ._design import Average as Average, Design as Design, Lags as Lags
from ._estimate import Estimate as Estimate, estimate as estimate
from ._folds import corrected_interval as corrected_interval, fold_pairs as fold_pairs
from ._groups import GroupResult as GroupResult, by_group as by_group
from ._leaderboard import Leaderboard as Leaderboard, leaderboard as leaderboard
from ._multiple import correction_notes as correction_notes, holm as holm, standings as standings
from ._per_group import mean_value as mean_value, values_by_group as values_by_group
from ._quantiles import quantile_table as quantile_table
