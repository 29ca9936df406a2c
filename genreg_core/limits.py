"""Sizes past which GenReg refuses quickly, before it allocates. docs/files.md lists them for users."""

FILE_BYTES = 2**30
UNPACKED_BYTES = 4 * 2**30
ROWS = 5_000_000
COLUMNS = 100_000
CELLS = 500_000_000
LEVELS = 10_000
RESPONSE_LEVELS = 100
TERMS = 50_000
DESIGN_BYTES = 8 * 2**30
UNPENALIZED_TERMS = 10_000
LEAVE_ONE_OUT_ROWS = 20_000
