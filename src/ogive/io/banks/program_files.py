"""The parameter files of flexMIRT, BILOG-MG and PARSCALE, each as a plain table with slopes."""

from ogive.core.options.values import FilePath
from ogive.data.table import Table
from ogive.io.banks.bilog import bilog_table
from ogive.io.banks.flexmirt import flexmirt_table
from ogive.io.banks.parameter_lines import ParameterFile
from ogive.io.banks.parscale import parscale_table
from ogive.io.files import numbered_lines, read_text, split_part

_SUFFIXES = (".par", ".prm", ".txt", ".dat", ".tsv", "")
_READERS = (flexmirt_table, bilog_table, parscale_table)


def program_table(source: FilePath) -> Table | None:
    """The items of a file, if its lines are in the layout of one of these programs."""
    path, part = split_part(source)
    if path.suffix.lower() not in _SUFFIXES or not path.is_file():
        return None
    lines = [(n, line.rstrip()) for n, line in numbered_lines(read_text(path)) if line.strip()]
    file = ParameterFile(path=path, part=part, lines=lines)
    return next(filter(None, (read(file) for read in _READERS)), None)
