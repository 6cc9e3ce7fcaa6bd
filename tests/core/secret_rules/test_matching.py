"""Finding a secret in text that is about to be published."""

import base64
import json
from pathlib import Path
from urllib.parse import quote

import pytest

from review_negotiator.core.present.escaping import inline
from review_negotiator.core.secret_rules import files
from review_negotiator.core.secret_rules.matching import MASK, KnownSecrets
from tests.support.decoys import GITHUB_TOKEN, GOOGLE_KEY, KEY_LINES, PRIVATE_KEY, noise

SECRET = 'k7Q*p2_x"Vn<9&Lm/A4'
LONG = noise(40)


def masked(text, *secrets):
    return KnownSecrets(dict.fromkeys(secrets, "a secret")).find([text]).mask(text)


def from_file(name, text):
    return list(files.secrets_in(Path(name), text.encode()))


@pytest.mark.parametrize(
    "spelling",
    [
        SECRET,
        json.dumps(SECRET)[1:-1],
        inline(SECRET),
        quote(SECRET, safe=""),
        base64.b64encode(SECRET.encode()).decode().rstrip("="),
        f"{SECRET[:9]}\n{SECRET[9:]}",
        LONG[:15],
        LONG[20:],
        GOOGLE_KEY,
        GITHUB_TOKEN.replace("_", "\\_"),
    ],
)
def test_a_secret_is_masked_even_if_it_is_escaped_encoded_or_cut_short(spelling):
    assert masked(f"It sends ({spelling}), twice.", SECRET, LONG) == f"It sends ({MASK}), twice."


@pytest.mark.parametrize("key", [PRIVATE_KEY, json.dumps(PRIVATE_KEY), "\n  ".join(KEY_LINES)])
def test_every_line_of_a_private_key_is_masked(key):
    text = masked(f"See {key} there.")
    assert not any(line in text for line in KEY_LINES[:-1]) and text.endswith(" there.")


def test_secrets_that_overlap_leave_no_rest():
    assert masked("a hunter2-prod-eu b", "hunter2-prod", "2-prod-eu") == f"a {MASK} b"


def test_the_harmless_settings_of_a_secret_file_are_not_masked():
    commit = noise(40, alphabet="0123456789abcdef")
    settings = (
        "HOST=localhost\nDEBUG=true\nPORT=5432\nREGION=us-east-1\nMODEL=gpt-4o-mini\nPOSTGRES_PASSWORD=postgres\n"
        "URL=http://localhost:3000/api/v1\nDB=postgres://postgres:postgres@db:5432/shop\nAPP='My Shop, Inc.'\n"
        f"BIND=127.0.0.1:8080\nTOKEN_TTL=3600\nKEY_FILE=/etc/shop/key\nAPI_KEY=\nTOKEN=${{CI_TOKEN}}\nGIT_SHA={commit}\n"
    )
    assert from_file(".env", settings) == []
    assert masked("Keys start with django-insecure-.", f"django-insecure-{LONG}").endswith("django-insecure-.")


@pytest.mark.parametrize(
    ("name", "text", "secret"),
    [
        (".env", "\ufeffexport STRIPE='decoy-3f9a1c77' # live\r\n", "decoy-3f9a1c77"),
        (".env", "DB_PASSWORD = hunter2\n", "hunter2"),
        (".env", "DB_PASSWORD=swordfish\n", "DB_PASSWORD=swordfish"),
        (".env", 'SECRET="correct horse battery"\n', "correct horse battery"),
        (".env", "URL=postgres://shop:p%40ss-w0rd@db/shop\n", "p@ss-w0rd"),
        (".env", f"HOOK=https://hooks.shop.io/services/{LONG}\n", LONG),
        (".env", f"AWS_SECRET={LONG}EXAMPLEKEY\n", f"{LONG}EXAMPLEKEY"),
        (".env", "API_KEY=%k7Q!p2xVn%\n", "%k7Q!p2xVn%"),
        (".netrc", "machine shop.io login me password hunter2-prod\n", "hunter2-prod"),
        (".pgpass", "db:5432:shop:me:hunter2-prod\n", "hunter2-prod"),
        ("config/database.yml", "password: hunter2-prod\n", "hunter2-prod"),
        ("local_settings.py", f'SECRET_KEY = "{LONG}"\n', LONG),
        ("account.json", json.dumps({"pk": PRIVATE_KEY}), KEY_LINES[2]),
    ],
)
def test_a_files_secret_is_known_in_any_syntax(name, text, secret):
    assert secret in from_file(name, text)
