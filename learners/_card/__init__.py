"""The parts of `Scorecard`: thresholds, the choice of rules, their points, and a drawing."""
