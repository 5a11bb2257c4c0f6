"""The ways to a value: importance sampling, a fitted model, and both together. Each gives an `IntervalEstimate`."""
