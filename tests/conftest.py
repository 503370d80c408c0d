"""What every test folder shares. Pytest puts this folder on `sys.path`, so `import oracle` works in all of them."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def kernel_cache(tmp_path_factory):
    """Keeps compiled kernels out of the user's cache, for subprocesses too."""
    with pytest.MonkeyPatch.context() as patch:
        if not os.environ.get("FUZZYDSL_CACHE"):
            patch.setenv("FUZZYDSL_CACHE", str(tmp_path_factory.mktemp("kernels")))
        yield Path(os.environ["FUZZYDSL_CACHE"])


@pytest.fixture(scope="session")
def shared():
    """The folder of reference material beside the repository."""
    path = Path(__file__).resolve().parents[2] / "shared"
    if not path.is_dir():
        pytest.skip("there is no shared folder beside the repository")
    return path
