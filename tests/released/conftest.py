import pytest
from released import pins
from workspace import space  # noqa: F401


@pytest.fixture(params=pins.RELEASES, ids=lambda release: release.name)
def release(request, tmp_path):
    """A release's folder, which is only read. A copy of it is in the test's own folder."""
    pins.copy(request.param, tmp_path)
    return request.param
