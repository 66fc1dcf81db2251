"""The table of `summarise`."""

from ogive.core.columns.declaring import Column, ResultTable

ESTIMATES = ResultTable(
    "estimates",
    "Each variable, group and statistic",
    [
        Column("variable", "`A with B` for a correlation"),
        Column("group", "`all`, a level, or `B - A` for a difference"),
        Column(
            "statistic", "such as `mean`, `sd`, `p25`, `percent_550_or_more`, `mean_difference`"
        ),
        Column("estimate", "the mean over the plausible values"),
        Column("se", "from sampling and imputation together"),
        Column("low", "of the 95% interval"),
        Column("high"),
        Column("p", "that a difference, correlation or coefficient is 0"),
        Column("persons", "the rows that it rests on"),
        Column("df", "of the t distribution behind the interval and p"),
        Column("sampling_variance"),
        Column("imputation_variance"),
    ],
)
