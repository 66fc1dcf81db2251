"""Cognitive diagnosis: which skills a learner has mastered, from responses and a Q-matrix."""
