"""The one oriented-tree grower, its splitters, and what can be done with a grown tree."""
