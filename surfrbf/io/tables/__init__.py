"""The reader of delimited text, for point clouds and statistical tables alike.

`head.read_head` finds the separator, the header and the decimal mark. Then `numbers.read_rows` reads chosen columns of
numbers, or `mixed.read_columns` every column, as numbers or text. Each leaves plain blocks to a library, and all others
to `rows` and `cells`, which define what a row and a cell mean.
"""
