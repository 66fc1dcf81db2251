"""Every kind of finding has a test that follows its advice, or a reason to have none."""

import ast
from pathlib import Path

import ogive.present

SOURCE, TESTS = Path(ogive.present.__file__).parent, Path(__file__).parents[1]

# For each function that makes findings: words of each title, and the test that follows its advice.
FOLLOWED = {
    "calibration.findings_categories._finding": {
        "do not always go": "test_swapped_categories",
        "disordered": "test_disordered_thresholds_get_one_repair",
        "too rare": "test_rare_categories",
    },
    "calibration.findings_cautions.precision": {
        "too imprecise": "test_a_test_as_long_as_advised",
        "The test is too": "test_items_on_target",
    },
    "calibration.findings_cautions.idle_items": {
        "adds nothing": "test_idle_overfitting_and_surprising_items"
    },
    "calibration.findings_cautions.persons": {
        "erratically": "test_erratic_persons_are_no_dimension"
    },
    "calibration.findings_dif._uniform": {"works differently": "test_the_advice_works_as_printed"},
    "calibration.findings_dif._nonuniform": {"non-uniform DIF": "test_the_advice_works_as_printed"},
    "calibration.findings_keys.scoring_faults": {"against the rest": "test_backward_items"},
    "calibration.findings_keys._miskeys": {
        "miskeyed": "test_several_miskeys_are_one_finding_with_the_whole_key"
    },
    "calibration.findings_misfit.drift": {"drifted": "test_a_drifted_anchor"},
    "calibration.findings_misfit.item_misfit": {
        "too erratically": "test_repairs_of_planted_faults",
        "surprising": "test_idle_overfitting_and_surprising_items",
        "predictable": "test_idle_overfitting_and_surprising_items",
    },
    "calibration.findings_slopes.weak_slopes": {
        "near 0": "test_a_fault_among_slopes_is_found_and_mended",
        "steadied": "test_a_steadied_slope_is_named",
    },
    "calibration.findings_slopes._small_sample": {
        "too small": "test_a_small_sample_is_sent_to_a_simpler_model"
    },
    "calibration.findings_slopes.hidden_pair": {"mostly because": "test_a_pair_that_slopes_hide"},
    "calibration.findings_slopes.poor_fit": {"as a whole": "test_poor_fit_is_mended_pair_by_pair"},
    "calibration.findings_slopes.stray_curves": {
        "its curve": "test_a_fault_among_slopes_is_found_and_mended"
    },
    "dimensions.findings._misplaced": {"another dimension": "test_a_misplaced_item_is_moved"},
    "dimensions.findings._unchecked": {"could not be checked": "test_a_short_dimension_grows"},
    "dimensions.findings._alike": {"are too alike": "test_dimensions_that_are_one_are_joined"},
    "dimensions.findings._unsure": {"may be too alike": "test_more_persons_settle_a_pair"},
    "dimensions.findings._no_added_value": {"says less": "test_a_short_dimension_grows"},
    "dimensions.usual_findings.usual_findings": {"": "test_repairs_keep_to_their_dimension"},
    "equating.findings._changed_anchors": {
        "Too many anchors": "test_more_anchors_mend_a_link_with_too_many_changes",
        "left the link": "test_leaked_anchors_leave_the_link_and_the_advice_records_that",
    },
    "equating.findings._precision": {
        "already on one scale": "test_an_anchored_bank_is_calibrated_again_without_anchors",
        "imprecise": "test_as_many_anchors_as_advised",
    },
    "reliability.findings._failures": {
        "did not converge": "test_a_construct_that_does_not_converge_is_calibrated_alone",
        "against the rest": "test_backward_items",
        "No true differences": "test_more_items_show_the_differences",
    },
    "reliability.findings._precision": {
        "too rough": "test_as_many_items_as_advised",
        "Few persons": "test_as_many_persons_as_advised",
    },
    # These say which figure to quote, so they stay. Their test holds that figure to the truth.
    "reliability.findings._anomalies": dict.fromkeys(
        ("is negative", "passes 1", "overstates"), "test_the_figures_to_quote_are_the_true_ones"
    ),
    "skills.findings_learners._reversed_items": {
        "against the bank": "test_a_wrong_key_on_a_stored_bank"
    },
    "skills.findings_learners.misfitting_learners": {"fit no profile": "test_learners_who_rushed"},
    "skills.findings_learners.undecided_finding": {
        "no verdict": "test_items_for_a_poorly_measured_skill"
    },
    "adaptive.findings._blueprint": {
        "could not meet": "test_a_minimum_that_seen_items_put_out_of_reach"
    },
    "adaptive.findings._exposure": dict.fromkeys(
        ("does not hold", "gave way"), "test_a_cap_that_the_blueprint_breaks"
    ),
    "adaptive.findings._skills": dict.fromkeys(
        ("never asked", "Many who", "undecided"), "test_advice_on_an_adaptive_test"
    ),
    "adaptive.findings._precision": {"too rough": "test_advice_on_an_adaptive_test"},
    "adaptive.findings._stopping": {
        "before the stopping rule": "test_advice_on_an_adaptive_test",
        "run out of items": "test_an_exhausted_bank",
    },
    "adaptive.findings._better_rule": {"does better": "test_advice_on_an_adaptive_test"},
    "skills.findings._estimation": {
        "Only one start": "test_more_starts",
        "sample is small": "test_a_small_sample_needs_more_persons_or_bayes",
    },
    "skills.findings._q_matrix": {
        "profiles apart": "test_items_that_need_a_skill_alone_mend_the_design",
        "too few items": "test_a_skill_with_two_items",
    },
    "skills.findings._wrong_rows": {"other skills": "test_a_wrong_row_of_the_q_matrix"},
    "skills.findings._backward_items": {
        "against": "test_a_backward_item_does_not_blame_the_q_matrix"
    },
    "skills.findings._items": dict.fromkeys(
        ("go together", "barely"), "test_weak_and_twin_items_are_left_out"
    ),
    "skills.findings._skills": dict.fromkeys(
        ("weaker learners", "rest on one item", "misjudged"),
        "test_items_for_a_poorly_measured_skill",
    ),
    "calibration.findings_structure._dimension_finding": {
        "more than one thing": "test_each_dimension_alone_is_one"
    },
    "calibration.findings_structure._slope_finding": {
        "discriminate": "test_slopes_of_every_size_are_mended_at_one_go"
    },
    "calibration.findings_structure._dependence": {
        "depend on each other": "test_repairs_of_planted_faults"
    },
    "raters.findings_design._weak_links": {"by a thread": "test_ten_more_essays_mend_a_thread"},
    "raters.findings_design._shared_luck": {
        "not independent": "test_the_larger_errors_are_the_true_ones"
    },
    "raters.findings._extremes": {"only the top": "test_work_that_is_rated_again_is_clear"},
    "raters.findings._habits": {
        "erratic": "test_work_that_is_rated_again_is_clear",
        "to the middle": "test_work_that_is_rated_again_is_clear",
        "halo": "test_work_that_is_rated_again_is_clear",
    },
    "raters.findings._drift": {"drifted": "test_early_and_late_names_allow_for_drift"},
    "raters.findings._biases": {"Signs of bias": "test_work_that_is_rated_again_is_clear"},
    "raters.findings._standards": {" ": "test_measures_allow_for_a_severe_rater"},
    "raters.findings._categories": {
        "too rare": "test_joining_a_category_to_its_neighbour",
        "disordered": "test_joining_a_category_to_its_neighbour",
    },
    "present.findings.not_converged": {"did not converge": "test_too_few_iterations"},
}
# Likewise, with the reason that there is no advice to follow.
DESCRIPTIVE = {
    "reliability.findings._failures": {
        "was not analysed": "It passes on the message that stopped one construct of several."
    },
    "calibration.findings_structure._dimension_finding": {
        "nearly, but not quite": "It says that one measure serves, so nothing is to be changed."
    },
}


def functions(paths):
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.FunctionDef):
                yield f"{path.parent.name}.{path.stem}.{node.name}", node


def words_in(node):
    constants = (part.value for part in ast.walk(node) if isinstance(part, ast.Constant))
    return "".join(text for text in constants if isinstance(text, str))


def test_every_kind_of_finding_is_listed():
    titles = {}
    for name, function in functions(SOURCE.rglob("*.py")):
        for node in ast.walk(function):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "Finding":
                titles.setdefault(name, []).append(words_in(node.args[2]))
    assert set(titles) == {*FOLLOWED, *DESCRIPTIVE}
    for name, titles_made in titles.items():
        listed = [*FOLLOWED.get(name, ()), *DESCRIPTIVE.get(name, ())]
        assert len(listed) >= len(titles_made), f"{name} has a finding whose advice no test follows"
        for title in filter(None, titles_made):  # a title that is a variable can only be counted
            assert any(words in title for words in listed), f"no test follows {title!r}"


def test_every_listed_test_exists():
    paths = TESTS.rglob("test_*.py")
    written = {function.name for _, function in functions(paths)}
    assert {
        test for tests_by_title in FOLLOWED.values() for test in tests_by_title.values()
    } <= written
