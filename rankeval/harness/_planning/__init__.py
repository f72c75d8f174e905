"""First stage: check the arguments, split the data, and give every result to make a key."""
