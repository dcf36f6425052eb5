import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[2]))


def pytest_collection_modifyitems(items):
    # A warning from the probe would be printed under the user's cell.
    for item in items:
        item.add_marker(pytest.mark.filterwarnings("error"), append=False)
