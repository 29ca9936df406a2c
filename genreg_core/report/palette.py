"""The colours that a series may take, by its index."""

# Mostly Okabe and Ito's, which colour-blind readers can tell apart. Red is kept for the shown solution.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#8c5a2b", "#5d4a9e", "#6b7685")
