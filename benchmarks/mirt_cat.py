"""python mirt_cat.py DATA.npz: print the best time and the RMSE of mirt's 20-item adaptive test."""

import json
import sys
import time

import numpy as np
from mirt.cat import CATEngine
from mirt.models.dichotomous import OneParameterLogistic, ThreeParameterLogistic

data, seconds = np.load(sys.argv[1]), []
parameters = {name: values for name, values in data.items() if name != "measures"}
kind = ThreeParameterLogistic if "guessing" in parameters else OneParameterLogistic
model = kind(n_items=len(data["difficulty"]))
model.set_parameters(**parameters)
model._is_fitted = True
for _ in range(5):
    started = time.perf_counter()
    engine = CATEngine(model, se_threshold=1e-6, max_items=20, seed=1)
    results = engine.run_batch_simulation(data["measures"])
    seconds.append(time.perf_counter() - started)
errors = np.array([result.theta for result in results]) - data["measures"]
print(json.dumps([min(seconds), np.sqrt(np.mean(errors**2))]))
