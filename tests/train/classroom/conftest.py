import pytest

from fox_train.classroom.web.app import make_app
from fox_train.classroom.web.guard import Guard
from fox_train.classroom.web.menu import Menu


@pytest.fixture
def menu():
    menu = Menu(None, [])
    yield menu
    menu.close()


@pytest.fixture
def client(menu):
    return make_app(menu, Guard("127.0.0.1")).test_client()
