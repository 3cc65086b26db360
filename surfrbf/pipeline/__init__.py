"""The stages in order, the loop that refines the result, and the report on it."""
