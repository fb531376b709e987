"""Asking the page's server, through Flask's test client."""


def start(client, rules="outfoxed-mini", **wish):
    return client.post("/api/games", json={"rules": rules, **wish})


def act(client, view, verb, **body):
    return client.post(
        f"/api/games/{view['id']}/{verb}", json={"revision": view["revision"]} | body
    )
