"""How precise a short test is, and how precise the full one would be.

In the order of the work:

    administered_test  the test as it was given: its bank, its persons and their measures
    complete_test      the test of every item, and simulated sittings of it
    replications       of the complete test, and the reliabilities that they show
    fixed_forms        the reliability of a form: exact by raw scores, or simulated by patterns
    length_curves      reliability against length, for random, best and adaptive tests
    construct_study    all of that for one construct, as tables in the reported units
    results            the tables of every construct, joined
    borrowing          instead, for a bank of dimensions: each one alone and jointly
"""
