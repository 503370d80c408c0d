"""Tables in and out, the rows that a model takes from them, and how those are split."""
