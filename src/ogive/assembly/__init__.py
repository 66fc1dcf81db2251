"""Fixed forms from a bank: as informative as a blueprint allows, and parallel to each other.

In the order of the work:

    targets        where the forms are to be precise, from what a user typed
    goals          what makes a form good: information at cuts, or over a population
    specification  all that the forms must meet, as arrays and as rules with names
    formulation    a specification as an integer program
    search         the best forms that a fixed amount of work finds, and a bound on any others
    conflicts      why there are none
    forms          the result, and its tables
"""
