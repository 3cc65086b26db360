"""Tables in memory, the choice of their columns, and samples of their rows."""
