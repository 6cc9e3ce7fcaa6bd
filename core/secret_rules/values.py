"""Telling secret values from ordinary settings, by their names and their shapes."""

import re
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import unquote

_SECRET_NAME = re.compile(
    r"secret|passw|passphrase|(?:api|access|private)_?key|(?:^|_)token_|(?:token|key|credentials?|pwd)$"
    r"|(?:^|_)(?:pat|pass|pw|auth|authorization|key_data)$"
)
_PUBLIC_NAME = re.compile(
    r"public|publishable|^(?:old)?pwd$|(?:^|_)(?:sha\d*|commit|rev|revision|version|digest|checksum|integrity"
    r"|branch|tag|image|host|hostname|region|model|name|type|file|path|dir|folder)$"
)
_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])([\w.-]{1,100}+)["']?\]?[ \t]{0,40}+(?::=|=>|=|:(?!//|\d+/))[ \t]{0,40}+(?:Bearer |Basic )?"""
    r"""(?:"((?:[^"\\\n]|\\.){0,4000}+)"|'([^'\n]{0,4000}+)'|([^\s"'{\[](?:(?!,")\S){0,4000}+))"""
)
# `define('NAME', 'value')`, `key="NAME" value="value"`, and `name: NAME` with `value: value` after it.
_NAME_THEN_VALUE = re.compile(
    r"""(?:define\(|\b(?:name|key)"?[=:])[ \t]{0,9}+["']?([\w.-]{1,100}+)["']?,?\s{0,99}+"""
    r"""(?:"?value"?[=:][ \t]{0,9}+|(?<=[, ])(?=["']))(?:"([^"\n]{1,4000}+)"|'([^'\n]{1,4000}+)'|(\S{1,4000}+))"""
)
_XML_ELEMENT = re.compile(r"<([\w.-]{1,100}+)>([^<\s]{1,4000}+)</")
_PASSWORD_IN_A_URL = re.compile(r"://[^/\s:@]{0,200}+:([^/\s]{1,4000})@")
_TOKEN_AS_A_USER = re.compile(r"://([^/\s:@]{16,4000}+)[:@]")
_PASSWORD_AS_A_PARAMETER = re.compile(r"(?i)[?&; ][\w-]{0,30}(?:password|pwd|secret|token|key|sig)=([^&;\s\"']+)")
_AUTHORIZATION = re.compile(r"(?i)\b(?:bearer|basic|token) +(\S+)$")

# A variable, a template or an encrypted value, which only refers to a secret.
_REFERENCE = re.compile(
    r"\$\{[\w.]+[}:?\[-]|^(?:arn:|\$?\{\{|\$\([\w./]+(?:[ )]|$)|%\(\w+\)|ENC[\[(]"
    r"|(?:![A-Za-z]+|\$[A-Z_]+|\$[a-z_.]+|0x[\da-fA-F]{40}|%\w+%|<[\w .-]+>|\{[\w.]+\})$)"
)
_SAMPLE = re.compile(r"(?i)x{5}|\*{3}|\.{3}|…|change[_-]?(?:me|this)|^your[-_]|example|placeholder|redacted")
_DEFAULT = re.compile(
    r"(?i)true|false|yes|no|on|off|none|null|localhost|postgres|mysql|redis|root|admin|guest|user|pass(?:word)?"
    r"|secret|test|dummy|dev|\W*|\d{,5}|\d+(?:\.\d+){3}(?::\d+)?"
)
# A word like `postgres`, a number, a variable's name, a path or an address. Any of these may occur in ordinary text.
_COMMON_TEXT = re.compile(r"[A-Za-z]?[a-z]{,14}|[A-Z]{,15}|\d{,8}|[A-Z]+(?:_[A-Z]+)+|[~.]?(?:/[a-z_.-][\w.-]*){2,}")
_ADDRESS = re.compile(r"[a-z][\w+.-]*://\S*")
_SEPARATORS = re.compile(r"[\s_./:,@=+-]+")
_WORD = re.compile(r"\w{,4}|\d++|(?:[a-z]{1,20}+|[A-Z]{1,20}+|[a-z]*+(?:[A-Z]{1,5}+[a-z]{2,}+)++[A-Z]{,4})\d{,4}")
_SYMBOLS = set("!@#$%^&*+=")
_SHORTEST_PASSWORD, _SHORTEST_UNNAMED, _SHORTEST_RANDOM = 6, 8, 12


def assignments(text: str, only_quoted: bool = False) -> Iterator[tuple[str, str]]:
    """Yield each name and value, in the syntax of dotenv, INI, YAML, JSON, TOML, XML or most code."""
    for name, double_quoted, single_quoted, bare in _ASSIGNMENT.findall(text) + _NAME_THEN_VALUE.findall(text):
        if not (bare and only_quoted):
            yield name, double_quoted or single_quoted or bare.rstrip(",;")
    yield from _XML_ELEMENT.findall(text)


def is_secret_name(name: str) -> bool:
    """Tell whether a variable or key is named as a secret would be.

    >>> [is_secret_name(name) for name in ("DB_PASSWORD", "_authToken", "SECRET_KEY_FILE", "PORT")]
    [True, True, False, False]
    """
    words = _snake_case(name)
    return bool(_SECRET_NAME.search(words)) and not _PUBLIC_NAME.search(words)


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", name).lower()


def _is_placeholder(value: str) -> bool:
    """Tell whether the value only stands for a secret, as `${TOKEN}` or a well-known default does."""
    return bool(_REFERENCE.search(value) or _DEFAULT.fullmatch(value) or (_SAMPLE.search(value) and is_words(value)))


def is_words(value: str) -> bool:
    """Tell whether the value consists of words and numbers, as names, paths and versions do.

    >>> [is_words(value) for value in ("us-east-1", "db.shop.io:5432", "getUserName", "k7Qp2xVn")]
    [True, True, True, False]
    """
    return all(_WORD.fullmatch(part) for part in _SEPARATORS.split(value))


def is_random(value: str) -> bool:
    """Tell whether the value looks generated, rather than typed as a dummy.

    >>> [is_random(value) for value in ("k7Qp2xVn9LmA4t", "hunter2hunter2", "abcdef0123456789")]
    [True, False, False]
    """
    if len(value) < _SHORTEST_RANDOM or not value.isascii() or " " in value:
        return False
    if _REFERENCE.search(value) or _SAMPLE.search(value):
        return False
    if len(set(value) & _SYMBOLS) >= 4 and re.search(r"[a-z]\d|\d[a-z]", value):  # as password generators make them
        return True
    parts = re.split(r"[\W_]+", value)
    if max(map(len, parts)) > 5 and all(map(is_words, parts)):  # an expression, such as `$config.password`
        return False
    # Dummy values often repeat a character or count upwards, as in aaaa or abcd1234.
    counting_steps = sum(ord(second) - ord(first) in (0, 1) for first, second in pairwise(value))
    return len(set(value)) >= 8 and counting_steps < len(value) / 2 and not is_words(value)


def embedded_passwords(text: str) -> Iterator[str]:
    """Yield the passwords and tokens inside URLs and connection strings."""
    for password in _PASSWORD_IN_A_URL.findall(text) + _PASSWORD_AS_A_PARAMETER.findall(text):
        yield from dict.fromkeys([password, unquote(password)])
    yield from filter(is_random, _TOKEN_AS_A_USER.findall(text))


def secrets_in(name: str, value: str, in_a_secret_file: bool = False) -> Iterator[str]:
    """Yield the texts that would give away a secret in this setting.

    In a file of secrets the name matters less: any value counts unless it is plain words.

    >>> list(secrets_in("DATABASE_URL", "postgres://shop:k7Qp2xVn@localhost:5432/shop"))
    ['k7Qp2xVn']
    >>> list(secrets_in("DB_PASSWORD", "swordfish")), list(secrets_in("DB_PASSWORD", "postgres"))
    (['DB_PASSWORD=swordfish'], [])
    """
    value = value.strip()
    yield from filter(_is_distinctive, embedded_passwords(value))
    if _ADDRESS.fullmatch(value):
        if in_a_secret_file or is_secret_name(name):  # a webhook's address is its secret
            yield from filter(is_random, re.split(r"[/?&=#]", value)[3:])
    elif is_secret_name(name):
        if credentials := _AUTHORIZATION.search(value):
            value = credentials[1]
        if _is_distinctive(value):
            yield value
        elif _is_one_word_password(name, value):  # the word alone could occur in any text
            yield f"{name}={value}"
    elif in_a_secret_file and _is_opaque(value) and not _PUBLIC_NAME.search(_snake_case(name)):
        yield value


def _is_opaque(value: str) -> bool:
    return len(value) >= _SHORTEST_UNNAMED and " " not in value and _is_distinctive(value) and not is_words(value)


def _is_one_word_password(name: str, value: str) -> bool:
    is_word = value.isalnum() and not _is_placeholder(value)
    return is_word and "pass" in name.lower() and value.lower() not in name.lower()


def _is_distinctive(value: str) -> bool:
    """Tell whether the value is unlikely to occur in ordinary text by chance."""
    return len(value) >= _SHORTEST_PASSWORD and not _is_placeholder(value) and not _COMMON_TEXT.fullmatch(value)
