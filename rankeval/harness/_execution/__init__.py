"""Second stage: fit, predict and measure in child processes, here or on a cluster."""
