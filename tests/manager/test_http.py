import re

import httpx

from cuecard import Client
from cuecard.edge.files import read_fields
from tests.support.program import through_manager
from tests.support.repositories import make_repository
from tests.support.sessions import FakeSession


def get(url, **options):
    return httpx.get(url, trust_env=False, **options)


def test_the_port_needs_a_token_and_the_socket_does_not(client, home, project):
    card = client.learn("Deploys need the VPN").id
    status = client.manager_status()
    token = {"Authorization": f"Bearer {read_fields(home.token)['token']}"}
    for path in ("/v1/health", f"/v1/cards/{card}", "/mcp", "/openapi.json", "/t/wrong/v1/health"):
        assert get(status.url + path).status_code == 401
    assert get(f"{status.url}/v1/cards/{card}", headers=token).json()["id"] == card
    assert get(f"{status.rabi_url}/v1/cards/{card}").status_code == 403
    for foreign in ({"Host": "example.org"}, {"Origin": "http://example.org"}):
        assert get(f"{status.url}/v1/health", headers=token | foreign).status_code == 403
    with httpx.Client(
        transport=httpx.HTTPTransport(uds=status.socket), base_url="http://x"
    ) as http:
        found = http.get("/v1/cards", params={"q": "deploy vpn", "limit": 3, "cwd": str(project)})
        assert found.json() == client.recall("deploy vpn").model_dump(mode="json")
        assert {"/v1/hooks/{host}", "/v1/cards"} <= http.get("/v1/openapi.json").json()[
            "paths"
        ].keys()
        refusals = [
            (http.get("/v1/cards", params={"q": "x"}), 422, "cwd="),
            (http.get("/v1/cards", params={"q": "x", "limit": 0}), 422, "limit"),
            (http.post("/v1/cards", json={"sumary": "x"}), 422, "sumary"),
            (http.post("/v1/cards", content=b" " * 5_000_000), 413, "4 MiB"),
            (http.post("/v1/cards", content=b"[" * 101 + b"]" * 101), 422, "100 levels"),
            (http.post("/v1/hooks/vim", json={}), 404, "claude"),
            (http.get("/v1/nothing"), 404, "openapi"),
        ]
    assert [(r.status_code, cause in r.json()["error"]) for r, _, cause in refusals] == [
        (status, True) for _, status, _ in refusals
    ]


def test_the_api_base_reads_only_what_its_session_may_see(client, home, project, tmp_path):
    card = client.learn("Long", detail="The whole story. " * 100).id
    other = make_repository(tmp_path / "other")
    foreign = Client(other).learn("Theirs").id
    briefing = FakeSession(through_manager(home), project).start()
    base = re.search(r"^API base: (\S+)$", briefing, re.MULTILINE)[1]
    path = re.search(r"GET (/v1/cards/\w+)", briefing)[1]
    assert get(base + path).json()["detail"].startswith("The whole story.")
    as_user = {"headers": {"X-Cuecard-Origin": "user"}, "params": {"cwd": str(other)}}
    assert get(f"{base}/v1/cards/{foreign}", **as_user).status_code == 404
    assert get(f"{base}/v1/sessions").status_code == 403
    assert httpx.delete(f"{base}/v1/cards/{card}", trust_env=False).status_code == 403
