"""`python -m dafcheck`."""

from dafcheck.cli.main import main

main()
