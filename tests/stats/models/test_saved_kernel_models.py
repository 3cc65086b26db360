"""Files saved by the first release of the kernel models and curves give the predictions that they gave then."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from surfrbf.stats import load_model

pytestmark = pytest.mark.quick

FILES = Path(__file__).parent / "saved/kernel_models"
EXPECTED = pd.read_csv(FILES / "predictions_v1.csv")


@pytest.mark.parametrize("name", EXPECTED.columns.drop(["x", "kind"]))
def test_a_saved_model_opens(name):
    model = load_model(FILES / f"{name}_v1.json")
    columns = model.predict_columns(EXPECTED)
    assert np.allclose(columns.get("probability_high", columns["prediction"]), EXPECTED[name])
    assert "Cross-validated" in str(model.summary())
