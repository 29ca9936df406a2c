"""`python -m dashboard` is the `genreg` command, for when scripts are not on the PATH."""

from dashboard.cli import main

if __name__ == "__main__":
    main(prog_name="genreg")
