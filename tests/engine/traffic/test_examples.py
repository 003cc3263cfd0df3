import json
import re
from pathlib import Path

from tests.engine.engines import engine
from tests.engine.traffic.routed import SHOP, IdleSolver, schedule_of

LANGUAGE_MODEL = Path(__file__).parents[3] / "examples/language-model"


async def test_the_language_model_example_is_scheduled_over_the_flavours_that_its_steps_serve(tmp_path):
    config = json.loads((LANGUAGE_MODEL / "config.json").read_text())
    targets = re.findall(r"--target (\d+)=", (LANGUAGE_MODEL / "README.md").read_text())

    async with engine(solver=IdleSolver(), data_dir=tmp_path) as (_, http):
        put = await http.put(f"/config/{SHOP}", json=config)
        assert (put.status_code, put.json()["warnings"]) == (202, [])
        weights = (await schedule_of(http))["flavourWeights"]

    assert weights.keys() == {f"precision-{percent}" for percent in targets}
