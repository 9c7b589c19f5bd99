"""Measurements that run apart from the tests. docs/benchmarks.md lists the commands."""
