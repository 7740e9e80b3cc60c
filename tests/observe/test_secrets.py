import json
from urllib.parse import quote

import pytest

from chaos.history.events import Doubted
from chaos.observe.secrets import Secrets
from chaos.spec.load import bare_scenario

TOKEN = 'k3y/"é&\\+🔑=tail'
SPELLINGS = {
    "as it is": TOKEN,
    "in a query": quote(TOKEN, safe=""),
    "in a path": quote(TOKEN).lower(),
    "in JSON": json.dumps(TOKEN)[1:-1],
    "in Go's JSON": json.dumps(TOKEN, ensure_ascii=False)[1:-1].replace("&", r"\u0026"),
    "in PHP's JSON": json.dumps(TOKEN)[1:-1].replace("/", r"\/"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_secret_is_hidden_however_it_is_escaped(spelling):
    secrets = Secrets(bare_scenario("reference", "test", {}), {"server.API_TOKEN": TOKEN})
    said = f"bad token {SPELLINGS[spelling]}!"
    assert secrets.hide(said) == "bad token [secret]!"
    assert secrets.hide_in(Doubted(said)) == Doubted("bad token [secret]!")
