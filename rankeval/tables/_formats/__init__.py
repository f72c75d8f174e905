"""File formats: bytes into a header and columns of cells that have no type yet."""
