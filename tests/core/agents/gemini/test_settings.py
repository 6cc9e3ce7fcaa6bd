"""What is kept of the user's own Gemini settings."""

import subprocess

import pytest

from review_negotiator.core.agents import gemini
from review_negotiator.core.errors import Refusal

# As Gemini saves a key where there is no keychain.
SAVE_A_KEY = """
const crypto = require("crypto"), os = require("os"), iv = crypto.randomBytes(12);
const secret = crypto.scryptSync("gemini-cli-oauth", `${os.hostname()}-${os.userInfo().username}-gemini-cli`, 32);
const cipher = crypto.createCipheriv("aes-256-gcm", secret, iv);
const entry = {serverName: "default-api-key", token: {accessToken: "dummy", tokenType: "ApiKey"}};
const keys = JSON.stringify({"gemini-cli-api-key": {"default-api-key": JSON.stringify(entry)}});
const sealed = cipher.update(keys, "utf8", "hex") + cipher.final("hex");
process.stdout.write([iv.toString("hex"), cipher.getAuthTag().toString("hex"), sealed].join(":"));
"""


def test_setup_finds_a_key_that_gemini_saved_and_calls_no_model(world):
    del world.env["GEMINI_API_KEY"]
    world.env["GEMINI_FORCE_FILE_STORAGE"] = "true"
    saved = subprocess.check_output(["node", "-e", SAVE_A_KEY])
    (world.home / ".gemini" / "gemini-credentials.json").write_bytes(saved)
    result = world.run("setup", "--reviewer", "gemini")
    assert result.code == 0 and "✓ gemini login" in result.out
    assert world.gemini.requests == [] and list((world.state / "scratch").iterdir()) == []


def test_geminis_settings_may_hold_comments(empty_world):
    text = '// Mine\n{"model": /* "a" */ {"name": "http://b\\"/*c*/"}} // "d'
    (empty_world.home / ".gemini" / "settings.json").write_text(text)
    assert gemini.user_settings() == {"model": {"name": 'http://b"/*c*/'}}


def test_broken_gemini_settings_are_refused_by_name(empty_world):
    (empty_world.home / ".gemini" / "settings.json").write_text("{")
    with pytest.raises(Refusal, match=r"\.gemini/settings\.json is not valid JSON"):
        gemini.user_settings()


@pytest.mark.parametrize("name", [".gemini/.env", ".env"])
def test_the_users_env_file_gives_only_the_provider_and_loses_to_the_environment(empty_world, name):
    lines = ["GEMINI_API_KEY=loses", "export GOOGLE_CLOUD_PROJECT = shop # mine", "GOOGLE_API_KEY='a#b'"]
    lines += ["# GEMINI_MODEL=old", "NODE_OPTIONS=--require=./hook.js", "GEMINI_CLI_SYSTEM_SETTINGS_PATH=mine.json"]
    (empty_world.home / name).write_text("\r\n".join(lines))
    assert gemini.provider_variables() == {"GOOGLE_CLOUD_PROJECT": "shop", "GOOGLE_API_KEY": "a#b"}


def test_a_multi_line_value_in_the_env_file_is_read_whole_and_sets_no_other_variable(empty_world):
    headers = "X-Team: shop,\nGEMINI_MODEL=not-a-variable"
    text = f'GEMINI_CLI_CUSTOM_HEADERS="{headers}"\nGOOGLE_API_KEY=${{literal}}\n'
    (empty_world.home / ".gemini" / ".env").write_text(text)
    assert gemini.provider_variables() == {
        "GEMINI_CLI_CUSTOM_HEADERS": headers,
        "GOOGLE_API_KEY": "${literal}",
    }


def test_gemini_settings_with_only_comments_are_empty(empty_world):
    (empty_world.home / ".gemini" / "settings.json").write_text("// Nothing yet")
    assert gemini.user_settings() == {}


def test_a_variable_chooses_geminis_login_unless_the_settings_do(empty_world):
    (empty_world.home / ".gemini" / ".env").write_text("GOOGLE_GENAI_USE_VERTEXAI=true")
    assert gemini.login_settings({}) == {"selectedType": "vertex-ai"}
    assert gemini.login_settings(gemini.user_settings()) == {"selectedType": "gemini-api-key"}
