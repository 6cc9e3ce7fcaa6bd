"""Deciding whether a file holds secrets, and listing them.

An untracked file that looks like a secret is hidden from reviewers, so a false alarm has a cost. The
evidence needed depends on the file: little for `secrets.yaml`, a random-looking value for other
settings and for code, and a private key or a provider's token for tests.
"""

import codecs
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import PurePath

from . import tokens, values

# Where people keep keys in a venv: a package index's token, or variables that activation sets.
VENV_SECRET_FILES = ("pip.conf", ".env", "bin/activate", "bin/postactivate")
_SECRET_NAMES = (
    *(".env", ".env[._-]*", "*.env", ".envrc", ".dev.vars", ".netrc", "_netrc", ".pgpass", ".pypirc", ".s3cfg"),
    *(".git-credentials", ".htpasswd", ".dockercfg", ".vault-token", "credentials.json", "credentials"),
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.ppk", "*.kdbx"),
    *("*.pem", "*.key", "*.tfvars", "*.tfvars.json", "*.tfstate", "*.tfstate.*"),
)
_SUGGESTIVE_NAME = re.compile(
    r"(?:^|[._-])(?:secrets?|credentials?)(?:$|[._-])|^\.(?:npmrc|my\.cnf)$"
    r"|(?:^|[._-])(?:passwords?|token|api[_-]?key)(?:\.txt)?$|^env\.(?:prod|dev|stag|local)\w*$|\.env\.txt$"
)
_BACKUP = re.compile(r"^#|(?:[~#]|\.(?:bak|backup|old|orig|save|sw[a-p]|tmp|~?\d+)| copy(?: \d+)?| \(\d+\))+$")
_TEMPLATE = re.compile(r"(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist)(?:$|\.)")
_TEST = re.compile(
    r"(?i:(?:^|[/._-])(?:(?:conf)?tests?|specs?|fixtures?|testdata|mocks?|snap|e2e|cy|stories)(?:$|[/._-]))"
    r"|[a-z]Tests?(?:$|[/.])"
)
_CODE_SUFFIXES = re.compile(
    r"\.(?:pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|rb|php|java|kts?|scala|swift|cs|[ch](?:pp|c)?|mm?|exs?|dart|lua|p[lm]|sql"
    r"|tf|html?|s?css|md|rst|map)"
)
_SETTINGS_SUFFIXES = (".yaml", ".yml", ".toml", ".ini", ".cfg", ".cnf", ".conf", ".properties", ".json", ".txt")
_SETTINGS_PREFIXES = ("config.", "settings.", "secrets.", "credentials.")
_PRIVATE_KEY = re.compile(tokens.KEY_HEADER + tokens.KEY_BODY)
_START_OF_A_KEY = re.compile(rf"{tokens.KEY_HEADER}{tokens.LINE_BREAK}[A-Za-z0-9+/]{{4}}")
# A name that merely ends in `key` usually belongs to a map, a cache or a translation.
_CREDENTIAL_NAME = re.compile(r"(?i)secret|pass|pwd|token|auth|(?:api|access|private|master|encryption|client).?key")
_PASSWORD_NAME = re.compile(r"(?i)(?:pass(?:word|wd|phrase)?|token|api.?key|_auth)$")
# In code and prose, a name that merely ends in `token` usually belongs to a cursor or a lock.
_PASSWORD_NAME_IN_CODE = re.compile(
    r"(?i)(?:pass(?:word|wd|phrase)|(?:^|access|auth|api|bot|refresh).?token|(?:api|secret).?key|secret)$"
)
_REST_OF_THE_LINE = re.compile(r"(?m)^(?:export )?(\w++)=([^\s\"'].*?)(?: +#.*)?$")  # dotenv needs no quotes
# Code or a regular expression, rather than a literal value.
_EXPRESSION = re.compile(r"^[\w$.:>-]*[(\[<].*[)\]>,(\[]$|^[\w$]+\.[\w.]+[(\[]|^[(\[<^]|\\")
_LONE_VALUE = re.compile(r"(?m)^(?!#!/)[ \t-]*+(\S++)[ \t]*$")
_CONNECTION_PASSWORD = re.compile(r"(?i); ?(?:password|pwd)=([^;\"'\s]+)")
_NETRC_PASSWORD = re.compile(r"\bpassword[ \t]+(\S+)")
_PGPASS_PASSWORD = re.compile(r"(?m)^(?:[^:\s]+:){4}(\S+)$")
_SETTINGS_CHARS = 2**20  # how much of a file is searched for named values. Keys and tokens have no limit
_SCAN_SECONDS = 10


def has_a_secret_name(path: PurePath) -> bool:
    """Tell whether the name alone marks a file of secrets, or an editor's backup of one.

    >>> [has_a_secret_name(PurePath(name)) for name in (".env~", "#.env#", ".env.example", ".env.d.ts")]
    [True, True, False, False]
    """
    name = _original_name(path)
    if _TEMPLATE.search(name) or _is_code(path):
        return False
    return any(fnmatchcase(name, pattern) for pattern in _SECRET_NAMES)


def looks_like_a_secret(path: PurePath, content: bytes) -> bool:
    """Tell whether a file's name or content suggests secrets. `path` is relative to the repository."""
    if has_a_secret_name(path):
        return True
    text = _decode(content)
    may_hold_samples = _TEST.search(path.as_posix()) or _is_code(path) or _TEMPLATE.search(_original_name(path))
    key_pattern = _PRIVATE_KEY if may_hold_samples else _START_OF_A_KEY
    if key_pattern.search(text):
        return True
    if not _has_made_up_passwords(path) and not _is_binary(text) and _sets_a_secret(path, text[:_SETTINGS_CHARS]):
        return True
    try:
        # Tests, code and templates often have sample JSON web tokens, which start with eyJ.
        return any(not (may_hold_samples and token.startswith("eyJ")) for token in tokens.find(text, _SCAN_SECONDS))
    except TimeoutError:
        return True  # skipping is the safe choice, and the user is told of every skipped file


def _has_made_up_passwords(path: PurePath) -> bool:
    """Tell whether this is test code or test data. Settings for a test environment may have real passwords."""
    if _is_code(path):
        return bool(_TEST.search(path.as_posix()))
    is_test_data = bool(_TEST.search(path.parent.as_posix())) or path.suffix == ".snap"
    return is_test_data and not _has_a_suggestive_name(path)


def secrets_in(path: PurePath, content: bytes, is_secret_file: bool = False) -> Iterator[str]:
    """Yield a file's secret values. `is_secret_file` means that `looks_like_a_secret` was true for it."""
    text = _decode(content)[:_SETTINGS_CHARS]
    if _is_binary(text):
        return
    if _is_code(path):  # unquoted values in code are expressions, which a review may quote
        for name, value in values.assignments(text, only_quoted=True):
            if _is_generated_secret(name, value) or _is_password(name, value):
                yield from values.secrets_in(name, value)
        yield from filter(values.is_random, values.embedded_passwords(text))
    elif is_secret_file or has_a_secret_name(path) or _sets_a_secret(path, text):
        for name, value in _settings(path, text):
            yield from values.secrets_in(name, value, in_a_secret_file=True)
    else:
        for name, value in _settings(path, text):
            if _PASSWORD_NAME.search(name) and " " not in value:
                yield from values.secrets_in(name, value)
    for key in _PRIVATE_KEY.findall(text):
        yield from re.findall(r"[A-Za-z0-9+/=]{16,}", key.replace("\\n", "\n"))


def may_hold_settings(path: PurePath) -> bool:
    """Tell from its name alone whether a file in an ignored folder is worth searching."""
    name = path.name.lower()
    return name.endswith(_SETTINGS_SUFFIXES) or name.startswith(_SETTINGS_PREFIXES) or "." not in name[1:]


def _settings(path: PurePath, text: str) -> Iterator[tuple[str, str]]:
    """Yield each name and value in a settings file. A value alone on its line has an empty name."""
    yield from values.assignments(text)
    yield from _REST_OF_THE_LINE.findall(text)
    yield from (("", value) for value in _LONE_VALUE.findall(text) if not re.search(r"[=:].*[^=]|:$", value))
    yield from (("password", value) for value in values.embedded_passwords(text))
    if "netrc" in path.name:
        yield from (("password", value) for value in _NETRC_PASSWORD.findall(text))
    if "pgpass" in path.name:
        yield from (("password", value) for value in _PGPASS_PASSWORD.findall(text))


def _sets_a_secret(path: PurePath, text: str) -> bool:
    """Tell whether the text assigns a secret value. A file with a suggestive name needs less evidence."""
    is_suggestive = _has_a_suggestive_name(path)
    if _is_code(path):
        literals = list(values.assignments(text, only_quoted=True))
        if is_suggestive:
            return any(_is_generated_secret(*literal) or _is_password(*literal) for literal in literals)
        return any(_is_generated_secret(name, value) for name, value in literals if _PASSWORD_NAME_IN_CODE.search(name))
    if is_suggestive and path.suffix != ".sh":
        return any(_is_likely_secret(name, value) for name, value in _settings(path, text))
    if path.suffix == ".ipynb":
        return _sets_a_secret(path.with_suffix(".py"), text.replace('\\"', '"'))
    if is_suggestive and any(_is_password(*literal) for literal in values.assignments(text, only_quoted=True)):
        return True
    in_connection_strings = (("password", value) for value in _CONNECTION_PASSWORD.findall(text))
    return any(_is_generated_secret(*setting) for setting in (*values.assignments(text), *in_connection_strings))


def _is_password(name: str, literal: str) -> bool:
    """Tell whether this is a password that a person chose, and not plain words such as a header's name."""
    if not _PASSWORD_NAME_IN_CODE.search(name) or " " in literal or values.is_words(literal):
        return False
    return literal in values.secrets_in(name, literal)


def _is_likely_secret(name: str, value: str) -> bool:
    secrets = [secret for secret in values.secrets_in(name, value, in_a_secret_file=True) if " " not in secret]
    if _PASSWORD_NAME.search(name):
        return bool(secrets)
    return any(values.is_random(secret) and "@" not in secret for secret in secrets)  # `action@commit` is public


def _is_generated_secret(name: str, value: str) -> bool:
    if not _CREDENTIAL_NAME.search(name) or not values.is_secret_name(name):
        return False
    return not _EXPRESSION.search(value) and any(map(values.is_random, values.secrets_in(name, value)))


def _has_a_suggestive_name(path: PurePath) -> bool:
    name = _original_name(path)
    is_suggestive = _SUGGESTIVE_NAME.search(name) or path.parent.name.lower() in ("secrets", ".secrets")
    return bool(is_suggestive) and not _TEMPLATE.search(name)


def _is_code(path: PurePath) -> bool:
    return bool(_CODE_SUFFIXES.fullmatch(PurePath(_original_name(path)).suffix))


def _is_binary(text: str) -> bool:
    return "\x01" in text  # `_decode` has removed the NULs


def _original_name(path: PurePath) -> str:
    """Return the file's name in lower case, without the marks of a backup copy."""
    return _BACKUP.sub("", path.name.lower())


def _decode(content: bytes) -> str:
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")
    return text.replace("\0", "").replace("\r", "")  # dropping NULs makes UTF-16 without a BOM readable too
