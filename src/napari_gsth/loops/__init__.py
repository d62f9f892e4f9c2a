"""The test for loops, from delay embedding to the cells that take part. Plain functions on arrays."""
