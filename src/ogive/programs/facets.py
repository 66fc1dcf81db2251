"""Carrying out a Facets specification file."""

from ogive.io.facets.job import make_job
from ogive.io.facets.output import output_file
from ogive.io.facets.syntax import Specification
from ogive.irt.calibration.records import ControlFile
from ogive.programs.recording import as_rater_run
from ogive.raters.connectivity import require_connected
from ogive.raters.fitting import fit_facets
from ogive.results.rater_run import RaterRun


def run_specification(specification: Specification) -> RaterRun:
    """The calibration that the file asks for, with the output file of Facets."""
    job, files = make_job(specification), specification.files
    require_connected(job.ratings, job.model, None)
    fit = fit_facets(job.ratings, job.model)
    name = specification.word("output") or f"{files.control.stem}.out.txt"
    files.write(name, output_file(job, fit))
    control = ControlFile(program="Facets", ignored=specification.ignored)
    return as_rater_run(fit, job.units, "mle", control, files)
