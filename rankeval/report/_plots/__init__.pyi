from ._curves import auc_profile as auc_profile, iroc as iroc, level_rocs as level_rocs, roc as roc
from ._groups import MOST_BARS as MOST_BARS, standing_by_group as standing_by_group
from ._held_out import (
    fold_ranks as fold_ranks,
    mean_curves as mean_curves,
    standing_curves as standing_curves,
)
from ._paper import LANE_INCHES as LANE_INCHES, paper_scores as paper_scores
from ._standings import (
    accuracy_against_time as accuracy_against_time,
    critical_difference as critical_difference,
    intervals as intervals,
)
from ._style import rows_height as rows_height
from ._top import lift as lift, lorenz as lorenz
