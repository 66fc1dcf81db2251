"""What counts as DIF, under any model."""

LEAST_RESPONSES = 10
ALPHA, NONUNIFORM_ALPHA = 0.05, 0.005
# ETS's limits of 1 and 1.5 delta units, as log odds ratios.
MODERATE, LARGE = 0.43, 0.64
