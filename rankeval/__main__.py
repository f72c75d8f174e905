"""`python -m rankeval` is the `rankeval` command."""

from rankeval.cli import main

if __name__ == "__main__":
    main()
