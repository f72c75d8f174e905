"""Third stage: keep each result in an SQLite file as it arrives."""
