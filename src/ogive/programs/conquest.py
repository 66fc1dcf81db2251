"""Carrying out ConQuest's commands, in order."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ogive.core.advice import option
from ogive.core.errors import InputError, counted, listing
from ogive.data.generated import Generated
from ogive.dimensions.calibrating import calibrate_dimensions
from ogive.io.companions import BINARY_SUFFIXES, Companions
from ogive.io.conquest import dimension_show, show
from ogive.io.conquest.anchors import IMPORTS
from ogive.io.conquest.commands import PRESENTATION, Command, completed
from ogive.io.conquest.dimension_job import count_dimensions, make_dimension_job
from ogive.io.conquest.dimension_show import DimensionTerms
from ogive.io.conquest.facet_job import FacetJob, has_facets, make_facet_job
from ogive.io.conquest.facet_show import show_facets
from ogive.io.conquest.generate import generate
from ogive.io.conquest.itanal import itanal
from ogive.io.conquest.job import IDLE_OPTIONS, OPTIONS, cases_of, make_job
from ogive.io.conquest.model import Job
from ogive.io.conquest.terms import Terms
from ogive.irt.bank import Units
from ogive.irt.calibration import calibrating
from ogive.irt.calibration.records import ControlFile
from ogive.irt.population.plausible_values import MOST_PLAUSIBLE_VALUES
from ogive.programs.recording import as_dimension_run, as_generating_run, as_rater_run, as_run
from ogive.raters.connectivity import require_connected
from ogive.raters.fitting import FacetFit, fit_facets
from ogive.results.calibration import Calibration
from ogive.results.dimension_run import DimensionRun
from ogive.results.dimensions import DimensionCalibration
from ogive.results.rater_run import RaterRun

_HARMLESS = (
    "p_nodes",
    "f_nodes",
    "warnings",
    "update",
    "echo",
    "progress",
    "exit_on_error",
    "iterlimit",
    "innerloops",
    "outerloops",
    "fitdraws",
    "logestimates",
    "directory",
    "skipwtzero",
    "storecommands",
    "addextension",
    "keeplastests",
    "memorymodel",
    "uniquepid",
)
_SETTINGS = ("constraints", "lconstraints", "n_plausible", "seed", "zero/perfect", *_HARMLESS)
_EXPORTS = ("parameters", "reg_coefficients", "covariance")
_OTHER_EXPORTS = ("logfile", "history", "designmatrix", "itemscores", "scoreddata")
_ESTIMATES = ("latent", "wle", "mle", "eap", "none")
_MOST_OUTPUTS = 200
# From here on, ConQuest's own estimates would differ from exact ones by more than about .01.
_COARSE_DEVIANCE = 2
# Fixed nodes that end within so many SDs of the mean cut off part of the population.
_NARROW_GRID = 3
_CONSTRAINTS = {
    "items": "the items average 0",
    "cases": "the population's mean, or its intercept, is 0 unless it is anchored",
    "none": "the anchors set the origin",
}


def _on_conquests_nodes(terms: Terms) -> Terms:
    """The same estimates, reporting the deviance that ConQuest's quadrature would give them."""
    exact = terms.result.estimation
    gap = terms.deviance - exact.deviance
    reported = replace(
        exact,
        log_likelihood=-terms.deviance / 2,
        deviance=exact.deviance + gap,
        aic=exact.aic + gap,
        bic=exact.bic + gap,
    )
    control = ControlFile(
        program="ConQuest",
        constraint=terms.job.constraint,
        exact_deviance=exact.deviance,
        ignored=[],
    )
    return Terms(terms.job, replace(terms.result, estimation=reported, control=control))


class Session:
    """One estimation, with whatever comes before and after it."""

    def __init__(self, files: Companions) -> None:
        self.files, self.notes, self.ignored = files, list[str](), list[str]()
        self._before: list[Command] = []
        self._title, self._constraint, self._plausible, self._seed = "", "items", 5, 1
        self._terms: Terms | None = None
        self._generated: Generated | None = None
        self._rated: tuple[FacetJob, FacetFit] | None = None

    @property
    def _has_estimates(self) -> bool:
        return self._terms is not None or self._rated is not None

    def run(self, commands: Iterable[Command]) -> Calibration | RaterRun | DimensionRun | Generated:
        for command in list(commands):
            if command.name == "quit":
                if not self._has_estimates and self._generated is None:
                    raise command.files.error(
                        command.line, "the run ends here, before any estimate. Move this line down."
                    )
                break
            if len(self.files.written) > _MOST_OUTPUTS:
                raise command.error(f"a run may write up to {_MOST_OUTPUTS} files.")
            self._carry_out(command)
        if isinstance(terms := self._terms, DimensionTerms):
            control = ControlFile(
                program="ConQuest", constraint=terms.job.constraint, ignored=self.ignored
            )
            return as_dimension_run(terms.result, control, self.files, self.notes)
        if self._terms:
            return self._calibration(self._terms)
        if self._rated:
            job, fit = self._rated
            control = ControlFile(
                program="ConQuest", constraint=job.constraint, ignored=self.ignored
            )
            return as_rater_run(fit, Units(), "wle", control, self.files)
        if self._generated is None:
            raise InputError(
                f"{self.files.control}: it is no Winsteps control file (it has no NI=), no "
                "Facets specification (it has no Facets=), and no "
                "ConQuest command file with estimate or generate."
            )
        control = ControlFile(program="ConQuest", ignored=list(self.ignored))
        return as_generating_run(self._generated, control, self.files, self.notes)

    def _calibration(self, terms: Terms) -> Calibration:
        assert terms.result.control is not None
        control = replace(terms.result.control, ignored=list(self.ignored))
        dif = "none" if terms.job.model.interaction else None
        return Calibration.of(as_run(terms.result, control, self.files, self.notes), dif, None)

    def _ignore(self, command: Command, what: str = "") -> None:
        self.ignored.append(f"{command.name} {what}".strip() + f" (line {command.line})")

    def _carry_out(self, command: Command) -> None:
        name = command.name
        if name in PRESENTATION or (
            name == "export" and completed(command.arguments, _OTHER_EXPORTS)
        ):
            self._ignore(command, command.arguments[:20])
        elif name == "title":
            self._title = command.arguments
        elif name == "reset":
            self._before, self._constraint = [], "items"
        elif name == "set":
            self._set(command)
        elif name == "generate":
            self._generated = generate(command, self._seed)
        elif name == "estimate":
            self._estimate(command)
        elif name == "export" and not self._has_estimates:  # it is written once there are estimates
            command.word(command.arguments, _EXPORTS)
            self._before.append(command)
        elif name in ("show", "itanal", "equivalence", "export"):
            self._write(command)
        elif name == "import" and command.word(command.arguments, IMPORTS).startswith("init"):
            self._ignore(command, command.arguments)
        elif self._has_estimates:
            self._ignore(command, "after estimate")
        else:
            self._before.append(command)

    def _set(self, command: Command) -> None:
        for name, value in command.settings(command.arguments, _SETTINGS).items():
            if name.endswith("constraints"):
                constraint = command.word(value, (*_CONSTRAINTS, "smart"))
                # ConQuest's system files record smart and the default as one and the same.
                self._constraint = "items" if constraint == "smart" else constraint
            elif name == "n_plausible":
                self._plausible = command.whole(value, 1, MOST_PLAUSIBLE_VALUES)
            elif name == "seed":
                self._seed = 1 if value.lower() == "date" else command.whole(value, 0, 10**11)
            elif name == "zero/perfect" and value.strip("0") != ".3":
                raise command.unsupported(f"{name}={value}")
            elif name in _HARMLESS:
                self._ignore(command, name)

    def _estimate(self, command: Command) -> None:
        if self._has_estimates:
            raise command.error(
                "Ogive runs one estimation a file. Put the others in files of their own."
            )
        cases = cases_of(self._before, command)
        for name in command.settings(command.options, OPTIONS):
            if name in IDLE_OPTIONS:
                self._ignore(command, name)
        has_dimensions = count_dimensions(self._before) > 1
        if has_facets(self._before, command, cases):
            if has_dimensions:
                raise command.unsupported("a model with both facets and several dimensions")
            rated = make_facet_job(self._before, command, cases, self._constraint)
            # ConQuest assumes one population, and so does a file that is written for it.
            self.notes += require_connected(rated.ratings, rated.model, "random")
            self._rated = rated, fit_facets(rated.ratings, rated.model)
        elif has_dimensions:
            job, members = make_dimension_job(self._before, command, cases, self._constraint)
            found = DimensionCalibration.of(
                calibrate_dimensions(job.data, job.settings, members), None
            )
            self._terms = DimensionTerms(job, found, found.bank)
            self._note_reading(job, " on each dimension")
        else:
            self._calibrate(make_job(self._before, command, cases, self._constraint))
        for earlier in self._before:
            if earlier.name == "export":
                self._write(earlier)

    def _calibrate(self, job: Job) -> None:
        terms = Terms(job, calibrating.calibrate(job.data, job.settings))
        if job.constraint == "cases" and job.settings.regress:  # the intercept is 0, not the mean
            units = Units(-terms.population["estimate"].iloc[0])
            terms = Terms(job, calibrating.calibrate(job.data, replace(job.settings, units=units)))
        self._terms = _on_conquests_nodes(terms)
        self._note_reading(job)
        self._note_differences(terms)

    def _note_reading(self, job: Job, where: str = "") -> None:
        """Say how the file was read."""
        self.notes += [
            f"The constraint is {job.constraint}: {_CONSTRAINTS[job.constraint]}{where}.",
            *job.cases.notes,
        ]
        if missing := int(np.isnan(job.cases.scores).sum()):
            self.notes.append(
                f"Missing, being blank or not among the codes: {counted(missing, 'response')}."
            )

    def _note_differences(self, terms: Terms) -> None:
        """Say where ConQuest's own estimates would differ."""
        job, estimation = terms.job, terms.result.estimation
        mean = estimation.population_mean
        reach = _NARROW_GRID * estimation.population_variance**0.5
        if job.grid and not job.grid[0] + reach <= mean <= job.grid[1] - reach:
            self.notes.append(
                f"ConQuest's nodes from {job.grid[0]:g} to {job.grid[1]:g} cut off part of this "
                "population, so its estimates would differ from these."
            )
        if abs(gap := terms.deviance - estimation.deviance) > _COARSE_DEVIANCE:
            self.notes.append(
                f"ConQuest's {job.nodes} nodes are too few for this test: they move the deviance "
                f"by {gap:.1f}, so its estimates would differ from these."
            )
        if (
            not job.model.interaction
            and not job.settings.anchors
            and terms.result.view.items_go_with_ability
        ):
            self.notes.append(
                "Abler persons were given other items. If outside knowledge chose them, one "
                "population biases the items, here as in ConQuest; see `ogive calibrate "
                f"{option('assignment')}`."
            )

    def _write_rated(self, command: Command, job: FacetJob, fit: FacetFit) -> None:
        """Only the parameters are written. Ogive's own tables have the persons."""
        if command.name != "show" or not completed(
            command.arguments or "parameters", ["parameters"]
        ):
            return self._ignore(command, command.arguments[:20])
        if command.options:
            self._ignore(command, f"! {command.options[:30]}")
        name = command.output.strip('"') or "show.txt"
        name += ".txt" if name.lower().endswith(BINARY_SUFFIXES) else ""
        return self.files.write(name, show_facets(job, fit, self._title))

    def _write(self, command: Command) -> None:
        if self._rated:
            return self._write_rated(command, *self._rated)
        if (terms := self._terms) is None:
            raise command.error("it needs an estimate command before it.")
        several = terms if isinstance(terms, DimensionTerms) else None
        if several and command.name in ("itanal", "equivalence"):
            return self._ignore(command, "with several dimensions")
        options = {
            name.strip().lower(): value
            for name, _, value in (setting.partition("=") for setting in command.options.split(","))
            if name.strip()
        }
        asked = [name for name in options if completed(name, ["estimates"])]
        kind = command.word(options.pop(asked[0]), _ESTIMATES) if asked else "latent"
        # Ogive's fit and item statistics always rest on the posterior.
        if kind != "latent" and not completed(command.arguments, ["cases"]):
            self._ignore(command, f"estimates={kind}")
        for name in options:
            self._ignore(command, name)
        if command.name == "export":
            what = command.word(command.arguments, _EXPORTS)
            if what == "parameters" and (lacking := show.lacking_parameters(terms)):
                return self.notes.append(
                    f"The parameters were not exported, since {listing(lacking)} would need an "
                    "infinite one. Use bank.json."
                )
            text = dimension_show.export(several, what) if several else show.export(terms, what)
        elif command.name == "itanal":
            text = itanal(terms, self._title, self._seed)
        elif command.name == "equivalence":
            if terms.job.model.group:
                raise command.error(
                    "with a group term, each group would need a table of its own, which Ogive "
                    "does not write."
                )
            text = show.equivalence(
                terms, self._title, command.word(command.arguments, ("wle", "mle"))
            )
        elif (
            what := command.word(
                command.arguments or "parameters", ("parameters", "cases", "residuals", "expected")
            )
        ) == "cases":
            asking = "latent" if kind == "none" else kind, self._plausible, self._seed
            if several:
                text = dimension_show.show_cases(several, *asking)
            else:
                text = show.show_cases(terms, *asking)
        elif what == "parameters" and several:
            text = dimension_show.show_parameters(several, self._title)
        elif what == "parameters":
            text = show.show(terms, self._title)
        else:
            return self._ignore(command, what)
        name = command.output.strip('"') or f"{command.name}.txt"
        is_other_type = name.lower().endswith(BINARY_SUFFIXES) or (
            options.get("filetype", "text").strip().lower() != "text"
        )
        return self.files.write(f"{name}.txt" if is_other_type else name, text)
