"""What Ogive does with each of Winsteps' settings."""

import re

# fmt: off
SUPPORTED = (
    "TITLE", "ITEM", "PERSON", "DATA", "ITEM1", "NI", "NAME1", "NAMLEN", "XWIDE", "INUMB", "ILFILE",
    "CODES", "MISSCORE", "KEYSCR", "NEWSCORE", "RESCORE", "IREFER", "ISGROUPS", "STKEEP", "IAFILE",
    "PAFILE", "SAFILE", "SAITEM", "UASCALE", "IDFILE", "PDFILE", "IDELETE", "PDELETE", "DIF",
    "UIMEAN", "UPMEAN", "USCALE", "UDECIMALS", "STBIAS", "MPROX", "MJMLE", "CONVERGE", "LCONV",
    "RCONV", "REALSE", "TOTALSCORE", "IFILE", "PFILE", "SFILE", "HLINES", "CSV",
)
# They shape only Winsteps' own tables, plots and further files.
PRESENTATION = (
    "AGREEFILE", "ASCII", "ASYMPTOTE", "BATCH", "BOXSHOW", "BYITEM", "CATREF", "CFILE", "CHART",
    "CLFILE", "CURVES", "DISCRIMINATION", "DISFILE", "DISOPTION", "DISTRACTORS", "DISTRT", "DPF",
    "EFILE", "EQFILE", "FITHIGH", "FITI", "FITLOW", "FITP", "FORMFEED", "FRANGE", "GRFILE",
    "GUFILE", "HEADER", "ICORFILE", "IDROPEXTREME", "IMAP", "IPMATRIX", "ISFILE", "ISORT",
    "ISUBTOTAL", "ITLEN", "LINELENGTH", "LOGFILE", "MAKEKEY", "MATRIX", "MAXPAGE", "MHSLICE",
    "MNSQ", "MRANGE", "NAMLMP", "NORMAL", "OFILE", "OSORT", "OUTFIT", "PCORFILE", "PDROPEXTREME",
    "PMAP", "PRCOMP", "PSORT", "PSUBTOTAL", "PTBISERIAL", "PVALUE", "QUOTED", "RFILE", "RMSR",
    "SCOREFILE", "SIFILE", "SINUMBER", "SIMEASURE", "SIRESAMPLE", "SISEED", "STEPT3", "SUBSETS",
    "T1I#", "T1P#", "TABLES", "TCCFILE", "TFILE", "TRPOFILE", "TRPOTYPE", "UCOUNT", "W300",
    "WEBFONT", "XFILE",
)
# They would change the numbers, so they may only have these values, which leave things as they are.
UNSUPPORTED = {
    "ALPHANUM": "", "ANCESTIM": "N.*", "CMLE": "N.*", "CUTHI": r"0\.?0*", "CUTLO": r"0\.?0*",
    "DELIMITER": "", "EDFILE": "", "EXTRSCORE": r"0?\.30*", "FORMAT": "", "GRPFROM": "N.*",
    "ISELECT": r"\*", "ISRANGE": "", "IWEIGHT": "", "KEYFROM": "0", "LOCAL": "N.*", "MFORMS": "",
    "MODELS": "R+", "MODFROM": "N.*", "PAIRED": "N.*", "PIVOT": "", "PLFILE": "", "PSELECT": r"\*",
    "PWEIGHT": "", "RESFROM": "N.*", "SFUNCTION": "", "SPFILE": "", "TARGET": "N.*",
    "UAMOVE": r"0\.?0*", "WHEXACT": "Y.*",
}
_OTHER_SPELLINGS = {
    "NAMELENGTH": "NAMLEN", "NAMLENGTH": "NAMLEN",
    "MISSING-SCORED": "MISSCORE", "MISSING-VALUES-SCORED": "MISSCORE",
    "STEPKEEP": "STKEEP", "GROUPS": "ISGROUPS", "UMEAN": "UIMEAN", "MUCON": "MJMLE",
    "SEPARATOR": "DELIMITER", "UANCHOR": "UASCALE", "STEPBIAS": "STBIAS", "LINLEN": "LINELENGTH",
    "SCFILE": "SCOREFILE", "FORMFD": "FORMFEED", "ITEMLENGTH": "ITLEN",
}
# fmt: on
_NAMES = {name: name for name in (*SUPPORTED, *PRESENTATION, *UNSUPPORTED)} | _OTHER_SPELLINGS
_FAMILIES = re.compile(r"KEY[1-9]\d?|IVALUE.|@\w+")


def full_names(given: str) -> set[str]:
    """Those that this spelling may stand for. The beginning of a name is enough."""
    name = given.upper()
    if name in _NAMES or _FAMILIES.fullmatch(name):
        return {_NAMES.get(name, name)}
    return {full for spelling, full in _NAMES.items() if spelling.startswith(name)}
