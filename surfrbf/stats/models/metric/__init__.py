"""The distance between rows, for the models that rest on one."""
