"""The Rasch family: one model, its estimators, person measures and fit."""
