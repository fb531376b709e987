"""The standard benchmark: which runs count, their scores, and the report for a paper."""
