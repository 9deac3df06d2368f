"""Predictors that others trained, held to the precedents of a casebase."""
