"""Banks of several correlated dimensions.

bank        what one holds, and how one dimension is taken out
making      the bank of a calibration
schema      its `bank.json`
scoring     new persons' joint measures
generating  simulated responses
kind        its row in the table of kinds
"""
