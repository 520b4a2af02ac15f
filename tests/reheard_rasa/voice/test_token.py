import time

import jwt
import pytest

from reheard.errors import ReheardError
from reheard_rasa.voice_token import create_signing_key, mint_token, verify_token

SECRET = "a secret that is long enough for HS256"
KEY = create_signing_key(SECRET)
CLAIMS = {"sub": "ada", "aud": "reheard-voice", "exp": 2**33}


def test_minted_token_has_conversation_id_and_expiry():
    conversation_id, expires_at = verify_token(KEY, mint_token(SECRET, "ada", 60))
    assert conversation_id == "ada"
    assert expires_at - time.time() == pytest.approx(60, abs=30)


def test_standard_jwt_with_required_claims_is_accepted():
    assert verify_token(KEY, jwt.encode(CLAIMS, KEY)) == ("ada", 2**33)


@pytest.mark.parametrize(
    "token",
    [
        *(jwt.encode({key: CLAIMS[key] for key in CLAIMS.keys() - {missing}}, KEY) for missing in CLAIMS),
        *(jwt.encode(CLAIMS | change, KEY) for change in ({"sub": ""}, {"sub": 5}, {"aud": "other"})),
        jwt.encode(CLAIMS, None, "none"),
        None,
    ],
    ids=["no sub", "no aud", "no exp", "empty sub", "numeric sub", "other aud", "unsigned", "absent"],
)
def test_token_with_invalid_claims_or_signature_is_rejected(token):
    with pytest.raises(ReheardError, match="token"):
        verify_token(KEY, token)
