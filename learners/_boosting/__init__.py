"""The parts of `RankBooster`: boosted trees, two smooth models, and their blend."""
