"""A log as the arrays that every estimator and check starts from, with what the analyst has declared of it."""
