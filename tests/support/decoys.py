"""Secrets that look real. They are generated, so that no scanner finds one in this repository."""

import random
import string


def noise(length, seed=0, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))


GITHUB_TOKEN = "ghp_" + noise(36)
GOOGLE_KEY = "AIza" + noise(35)
KEY_HEADER = "-----BEGIN RSA PRIVATE KEY-----"
KEY_LINES = [KEY_HEADER, noise(64, 1), noise(64, 2), noise(10) + "==", KEY_HEADER.replace("BEGIN", "END")]
PRIVATE_KEY = "\n".join(KEY_LINES) + "\n"
