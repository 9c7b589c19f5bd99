"""The membership oracle, which alone touches the system, and the equivalence oracle."""
