from rankeval.metrics._errors import InputError, RankevalWarning, TiedLabelsWarning, UndefinedMetricWarning

__all__ = ["InputError", "RankevalWarning", "TiedLabelsWarning", "UndefinedMetricWarning"]
