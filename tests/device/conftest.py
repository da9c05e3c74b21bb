import pytest

from pyrepro_opt.device import SCHEDULES, Device


@pytest.fixture(params=SCHEDULES)
def device(request):
    return Device(schedule=request.param, seed=1)
