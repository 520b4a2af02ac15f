"""Access tokens for the voice channel: expiring JWTs, each for one conversation. This module does not import Rasa."""

import time
from typing import NamedTuple

import jwt

from reheard.errors import ReheardError

AUDIENCE = "reheard-voice"  # so that a JWT signed with the same secret for another purpose is rejected
MIN_SECRET_CHARACTERS = 32


class TokenClaims(NamedTuple):
    """The claims of a verified token."""

    conversation_id: str
    expires_at: float  # Unix time


def mint_token(secret: str, conversation_id: str, lifetime_s: float = 900) -> str:
    """Return a token, signed with `secret`, that grants access to `conversation_id` for `lifetime_s` seconds.

    Call this on your backend: a client receives the token, and never the secret.

    Raises:
        ReheardError: `secret` is invalid (see `create_signing_key`).
    """
    claims = {"sub": conversation_id, "aud": AUDIENCE, "exp": int(time.time() + lifetime_s)}
    return jwt.encode(claims, create_signing_key(secret), "HS256")


def verify_token(key: jwt.Key, token: object) -> TokenClaims:
    """Return the claims of `token`. Raises ReheardError if it is malformed, expired or not signed with `key`."""
    try:
        claims = jwt.decode(str(token), key, ["HS256"], audience=AUDIENCE, options={"require": ["exp", "sub"]})
    except jwt.ExpiredSignatureError as error:
        raise ReheardError("the token has expired") from error
    except (jwt.InvalidTokenError, UnicodeError) as error:
        raise ReheardError("the token is not valid") from error
    if not claims["sub"]:  # Rasa would assign all such clients to its default conversation
        raise ReheardError("the token's `sub` claim is empty")
    return TokenClaims(claims["sub"], float(claims["exp"]))


def create_signing_key(secret: object) -> jwt.Key:
    """Return the HS256 key for `secret`.

    Raises:
        ReheardError: `secret` is not a string of at least `MIN_SECRET_CHARACTERS`, or contains an unexpanded `${...}`.
    """
    if isinstance(secret, str) and "${" in secret:  # the variable's name would become the secret
        raise ReheardError("Rasa expands ${...} only in unquoted values. Remove the quotes from `secret`.")
    if not isinstance(secret, str) or len(secret) < MIN_SECRET_CHARACTERS:
        raise ReheardError(
            f"The voice channel requires a `secret` of at least {MIN_SECRET_CHARACTERS} characters. "
            'Generate one with: python -c "import secrets; print(secrets.token_urlsafe())"'
        )
    return jwt.Key.from_secret(secret, "HS256")
