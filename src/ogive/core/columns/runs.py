"""The table of `compare-runs`."""

from ogive.core.columns.declaring import Column, ResultTable

RUNS = ResultTable(
    "runs",
    "Each calibration, in the order given. A blank is a check that does not apply",
    [
        Column("run", label="Run"),
        Column("action", "what differs from the run before", label="Action"),
        Column("persons", label="Persons", format=",.0f"),
        Column("items", label="Items", format=",.0f"),
        Column("statistic", "of overall fit: `item-trait`, `M2` or `C2`", label="Test"),
        Column("chi_square", label="Chi-square", format=",.1f"),
        Column("df", label="df", format=",.1f"),
        Column("p", label="p", format="p"),
        Column(
            "misfitting_items",
            "how many `conditional_fit` or `s_x2` flags",
            label="Misfitting items",
            format=".0f",
        ),
        Column(
            "worst_item", "the most erratic of those; or else the most overfitting", label="Worst"
        ),
        Column("disordered", "items or shared scales", label="Disordered scales", format=".0f"),
        Column("dependent_pairs", label="Dependent pairs", format=".0f"),
        Column("largest_q3", "above its mean", label="Largest Q3 excess"),
        Column("dif_items", "of class B or C, and not artificial", label="DIF items", format=".0f"),
        Column("contrast", "the first one's eigenvalue", label="First contrast"),
        Column("contrast_critical", label="Its limit"),
        Column("t_tests", "the share that is significant", label="t-tests", format=".1%"),
        Column("t_tests_low", label="From", format=".1%"),
        Column("t_tests_high", label="To", format=".1%"),
        Column("t_tests_expected", label="By chance", format=".1%"),
        Column("t_tests_critical", label="Their limit", format=".1%"),
        Column("variance_explained", label="Variance explained", format=".1%"),
        Column(
            "reliability", "of the WLEs: the person separation index", label="Reliability (PSI)"
        ),
        Column("alpha", label="Alpha"),
        Column("person_mean", label="Person mean"),
        Column("person_sd", label="Person SD"),
        Column("floor", label="Floor", format=".1%"),
        Column("ceiling", label="Ceiling", format=".1%"),
    ],
)
