"""With `--host`, a visitor needs the token in the printed address."""

import http.client
from urllib.parse import urlsplit

import pytest

from tests.console.desk import Desk

client = pytest.importorskip("websockets.sync.client", reason="needs the console extra")
exceptions = pytest.importorskip("websockets.exceptions", reason="needs the console extra")

# A short form of 127.0.0.1 that the server does not know for loopback. So it asks for a token, and no test is exposed.
HOST = "127.1"


def status(port, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("GET", path, headers=headers)
    found = connection.getresponse().status
    connection.close()
    return found


def test_without_the_token_nothing_is_served(served, tmp_path):
    printed = urlsplit(served("console", "--study", tmp_path, "--host", HOST)[0])
    paths = ("/", "/static/main.js", "/?token=wrong", f"/?{printed.query[:-1]}", f"/?{printed.query}")
    assert [status(printed.port, path) for path in paths] == [403, 403, 403, 403, 200]
    assert status(printed.port, "/", Cookie=f"wakeline_token_{printed.port}=wrong") == 403
    socket = f"ws://127.0.0.1:{printed.port}/socket"
    for address, origin in ((socket, None), (f"{socket}?{printed.query}", "http://example.test")):
        with pytest.raises(exceptions.InvalidStatus, match="403"):
            client.connect(address, origin=origin, proxy=None)


def test_the_printed_address_opens_a_working_console_beside_another(served, new_page, tmp_path):
    first, second = (served("console", "--study", tmp_path / name, "--host", HOST)[0] for name in "ab")
    desk = Desk(new_page(first))
    desk.see("#place select", "rhib")
    other = desk.page.context.new_page()
    other.goto(second)
    other.close()
    desk.page.goto(first.partition("?")[0])  # the cookie stands in for the token
    desk = Desk(desk.page)
    desk.see("#place select", "rhib")
    desk.press("Save scenario")
    desk.hear("Saved as scenarios/scenario.yaml")
    assert (tmp_path / "a/scenarios/scenario.yaml").is_file()
