"""Ogive beside its peers, in one run. `python3 run.py benchmark --help` lists the options."""

import os

# These slow a current OpenBLAS, for Ogive and its peers alike. They must go before NumPy loads.
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(name, None)
