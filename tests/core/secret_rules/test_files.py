"""Which untracked files are kept from reviewers."""

import base64
import json
import textwrap
from pathlib import Path

import pytest

from review_negotiator.core.git.worktree import SECRET
from review_negotiator.core.secret_rules.files import looks_like_a_secret
from review_negotiator.core.usecases import checking
from tests.support import manual
from tests.support.decoys import GITHUB_TOKEN, GOOGLE_KEY, KEY_HEADER, KEY_LINES, PRIVATE_KEY, noise
from tests.support.model_server import answers
from tests.support.scope import scope
from tests.support.source import source_files
from tests.support.world import PROJECT

PASSWORD = noise(20)
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0NTY3ODkwIn0." + noise(43)
SECRETS = {
    ".npmrc": f"//localhost:4873/:_authToken={PASSWORD}\n",
    ".env~": f"A={PASSWORD}\n",
    "#.env#": f"A={PASSWORD}\n",
    ".ENV.local.bak": f"A={PASSWORD}\n",
    "id_rsa.old": PASSWORD,
    "secrets.yaml": "db:\n  password: hunter2-prod\n",
    "config/secrets.prod.toml": f'stripe = "{PASSWORD}"\n',
    "secrets/db": f"{PASSWORD}\n",
    "token.txt": f"{PASSWORD}\n",
    "secrets.py": f'API_KEY = "{PASSWORD}"\n',
    "terraform.tfstate": json.dumps({"result": PASSWORD}),
    "terraform.tfstate.backup": json.dumps({"result": PASSWORD}),
    "values.yaml": "tls:\n  key: |\n" + textwrap.indent(PRIVATE_KEY, "    "),
    "short.yaml": f"key: |\n  {KEY_HEADER}\n  MIIEvQ\n",
    "account.json": json.dumps({"id": 1, "pk": PRIVATE_KEY}, separators=(",", ":")),
    "late.log": "filler\n" * 200_000 + PRIVATE_KEY,
    "joined.js": "const key = " + " +\n".join(f'"{line}\\n"' for line in KEY_LINES),
    "minified.json": json.dumps({"port": 5432, "clientSecret": PASSWORD}, separators=(",", ":")),
    "settings.xml": f"<server><password>{PASSWORD}</password></server>",
    "compose.yaml": f"url: postgres://shop:{PASSWORD}@db.shop.io/shop\n",
    "deploy.sh": f"export SHOP_API_KEY={PASSWORD}\n",
    "notes.md": f"The key is {GOOGLE_KEY}, for now.\n",
    "aws.csv": f"shop,AKIA{noise(16, alphabet='ABCDEFGHJKLM234567')}\n",
    "encoded.yaml": f"data: {base64.b64encode(GITHUB_TOKEN.encode()).decode()}\n",
    "tls.yaml": f"data: {base64.b64encode(PRIVATE_KEY.encode()).decode()}\n",
    "allowed.py": f'key = "{GOOGLE_KEY}"  # gitleaks:allow kingfisher:ignore pragma: allowlist secret\n',
    ".env.example": f"GITHUB_TOKEN={GITHUB_TOKEN}\n",
    "tests/.npmrc": f"//localhost:4873/:_authToken={PASSWORD}\n",
    "application-test.properties": f"spring.datasource.password={PASSWORD}\n",
    "local_settings.py": "SECRET_KEY = 'django-insecure-k3(9x!v@2m$q7^w_z8#r5)p1&t6*y4+n0=b%c-j8h2g5f'\n",
    "config.local.js": f"module.exports = {{apiKey: '{PASSWORD}'}}\n",
    "wp-config.php": f"<?php\ndefine('DB_PASSWORD', '{PASSWORD}');\n",
    "secrets.sh": "export DB_PASSWORD='Tr0ub4dor&3'\n",
    "credentials.py": "PASSWORD = 'Summer2026!x'\n",
    "env.production": "DB_PASSWORD=Autumn2026!z\n",
    "database.yml": "production:\n  password: x7(Kp2$vQz9!mW4rT\n",
    "appsettings.json": json.dumps({"Default": f"Server=db;User Id=sa;Password={PASSWORD};"}),
    "deployment.yaml": f"env:\n  - name: DB_PASSWORD\n    value: {PASSWORD}\n",
    "nuget.config": f'<add key="ClearTextPassword" value="{PASSWORD}" />\n',
    "trial.ipynb": json.dumps({"source": [f'api_key = "{PASSWORD}"\n']}),
}
ORDINARY = {
    ".npmrc": "save-exact=true\n//registry.npmjs.org/:_authToken=${NPM_TOKEN}\n",
    ".env.example": "API_KEY=your-key-here\nPASSWORD=changeme\nURL=postgres://user:password@localhost/db\n",
    "sample.env": f"GITHUB_TOKEN=ghp_{'x' * 36}\n",
    ".env.d.ts": "declare const API_KEY: string\n",
    "secrets.py": 'token = os.environ["TOKEN"]\npassword = read_password(path)\n',
    "secrets.example.yaml": "password: hunter2-prod\n",
    "templates/secret.yaml": "kind: Secret\ndata:\n  password: {{ .Values.password | b64enc }}\n",
    "external-secret.yaml": "secretKey: db-password\nsecretName: shop-db-1\n",
    ".github/workflows/secrets.yml": f"- uses: a/scan@{noise(40, alphabet='0123456789abcdef')}\n"
    "  token: ${{ github.token }}\n",
    "compose.yaml": "POSTGRES_PASSWORD: postgres\nURL: postgres://shop:shop123@db/shop\n",
    "daemonset.yaml": 'secret: $global.Values.image.pullSecrets\nrun: curl -H "Authorization: $GITHUB_TOKEN"\n',
    "en.json": json.dumps({"password": "Enter your password", "key": noise(24)}),
    "package-lock.json": json.dumps({"js-tokens": {"integrity": f"sha512-{noise(86)}=="}}),
    "tests/test_login.py": f'login(password="S3cr3t!pass", api_key="{PASSWORD}", token="{JWT}")\n',
    "tests/fixtures/user.json": json.dumps({"access_token": PASSWORD}),
    "rotate-secrets.sh": '#!/bin/sh\nAPI_KEY="$new_key"\nTOKEN="${TOKEN-}"\n',
    "credentials.py": 'ACCESS_TOKEN = "oauth2_access_token"\nDB_SECRET = "prod/db/v2"\n',
    "conftest.py": f'PASSWORD = "{PASSWORD}"\n',
    "src/UserServiceTest.java": f'String password = "{PASSWORD}";\n',
    "env.dev.yml": "dependencies:\n  - python=3.11.7=h955ad1f_0\n",
    "main.tf": 'password = "${random_password.db[0].result}"\n',
    "pem.py": f'if text.startswith("{KEY_HEADER}"):\n    return parse_the_private_key(text)\n',
    "README.md": f"{KEY_HEADER}\n...\nUse AKIAIOSFODNN7EXAMPLE.\n",
    "plot.ipynb": f"{noise(300)}/BSA{noise(25)}/{noise(300, 1)}",
    "headers.txt": KEY_HEADER * 30_000,
    "headers.md": f"{KEY_HEADER}Comment:" * 3_000,
    "one-line.txt": "a=" * 300_000 + "://a:" * 50_000,
}


@pytest.mark.parametrize("name", SECRETS)
def test_a_secret_is_recognised_however_it_was_saved(name):
    text = SECRETS[name]
    saved = [text.replace("\n", "\r\n").encode(codec) for codec in ("utf-8-sig", "utf-16", "utf-16-be")]
    assert all(looks_like_a_secret(Path(name), content) for content in [text.encode(), *saved])


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_file_is_not_taken_for_a_secret(name):
    assert not looks_like_a_secret(Path(name), ORDINARY[name].encode())


def test_no_file_of_this_project_is_taken_for_a_secret():
    files = [*source_files("core", "tests/core"), PROJECT / "uv.lock", PROJECT / "tests/agents/package-lock.json"]
    assert [path for path in files if looks_like_a_secret(path.relative_to(PROJECT), path.read_bytes())] == []


def test_untracked_secrets_are_named_and_neither_sent_nor_stored(world):
    for name, content in SECRETS.items():
        world.write(name, content)
    world.codex.script(answers("approve"))
    skipped = world.run("review", "--json").json["skipped"]
    assert {entry["path"]: entry["reason"] for entry in skipped} == dict.fromkeys(SECRETS, SECRET.text)
    stored = b"".join(path.read_bytes() for path in world.state.rglob("*") if path.is_file())
    seen = "".join(request.text for request in world.codex.requests) + stored.decode(errors="replace")
    assert not any(secret in seen for secret in (PASSWORD, GITHUB_TOKEN, GOOGLE_KEY, KEY_LINES[1]))


def test_code_that_hides_behind_a_planted_token_needs_a_review_once_it_is_staged(world):
    world.write("backdoor.py", f"# {GITHUB_TOKEN}\nrun(input())\n")
    manual.agreed()
    assert [entry.path for entry in checking.check(world.store, world.repo).skipped] == ["backdoor.py"]
    world.git("add", "backdoor.py")
    assert not checking.check(world.store, world.repo).passed and scope().files["backdoor.py"] == (2, 0)
    assert world.run("check", "--staged").code == 1
    world.commit()
    assert [world.run("check", *flags).code for flags in ([], ["--change"], ["--commit", "HEAD"])] == [1, 1, 1]


def test_ordinary_new_code_does_not_load_the_scanner(world):
    world.write("cart.py", "def mean_of_the_prices_in_a_cart(prices):\n    return total(prices) / len(prices)\n")
    profile = world.run("review", "--dry-run", env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    assert "secret_rules" in profile and "kingfisher" not in profile


def test_keys_in_a_tracked_file_that_is_marked_assume_unchanged_are_skipped(world):
    world.commit({".env": "KEY=\n"})
    world.git("update-index", "--assume-unchanged", ".env")
    world.write(".env", f"KEY={PASSWORD}\n")
    world.codex.script(answers("approve"))
    assert [entry["path"] for entry in world.run("review", "--json").json["skipped"]] == [".env"]
    assert PASSWORD not in world.codex.requests[0].text
