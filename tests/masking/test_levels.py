import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuecard.masking import excerpt, holds_secret, mask, mask_eagerly
from tests.masking.samples import ORDINARY, secrets

RANDOM = "x7Kq9ZpL2mVw8RtY4bNc6HdJ3fGs5AeU1oIk"
# Joined at run time, so that secret scanners leave this file alone.
SECRETS = [
    ("key {}", "sk-" + "ant-api03-" + RANDOM),
    ("OPENAI={} make", "sk-" + RANDOM),
    ("密钥是{}。", "ghp" + "_" + RANDOM),
    ("id {}", "AKIA" + "IOSFODNN7EXAMPLE"),
    ("aws_secret_access_key = {}", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"),
    ("slack {}", "xoxb" + "-1234567890-abcdefghij"),
    ("jwt {}", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0." + RANDOM),
    ("postgres://app:{}@db/shop", "hunter"),
    ("redis://:{}@db", "p@ss"),
    ("curl -H 'Authorization: Bearer {}' x", RANDOM),
    ("curl -u admin:{} x", "opensesame"),
    ("PGPASSWORD={} psql", "opensesame"),
    ('{{"password": "{}"}}', "correct horse"),
    ("grep: \x1b[01;31m\x1b[K{}\x1b[m", "ghp" + "_" + RANDOM),
    ('{{"env": "A=1\\n{}"}}', "ghp" + "_" + RANDOM),
    ("postgres://app:{}@db/x", "Xy7/kQ9zz"),
    ("https://{}@example.org/a/b", "3f2a9c01d4e5b6a7c8d9e0f1a2b3c4d5e6f7a8b9"),
    ("STRIPE_KEY={}", RANDOM),
    ("DB_PASSWORD={}", "我的口头禅很长"),
    ("密码：{}", "芝麻开门2024"),
    ("password: {}", "Привет2024"),
    ("DB_PWD={}", "Hunter2secret"),
    ("the password is {}", "hunter2"),
    ("aws configure set aws_secret_access_key {}", RANDOM),
    ("sshpass -p {} ssh host", "opensesame"),
    ("docker login -u me -p {}", "opensesame"),
    ("tool --api-key {}", RANDOM),
    ("export MY_TOKEN={}", RANDOM),
    ("-----BEGIN RSA PRIVATE" + " KEY-----\n{}\n-----END RSA PRIVATE KEY-----", RANDOM),
    ("-----BEGIN OPENSSH PRIVATE" + " KEY-----\n{}", RANDOM),
]


@pytest.mark.parametrize(("template", "secret"), SECRETS)
def test_secrets_are_masked_once_and_for_all(template, secret):
    masked = mask(template.format(secret))
    assert secret not in masked
    assert "[masked]" in masked
    assert mask(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        *ORDINARY,
        "Use task-runner-with-a-very-long-name for builds",
        "The token is refreshed hourly; password: required",
        "export API_KEY=$API_KEY and PGPASSWORD=${DB_PASSWORD}",
        "The webhook secret is base64-encoded, and the token is ES256-signed",
        "Auth token: OAuth2 only. S3 credentials: ec2-instance-profile",
        "login(password=password) or password=settings.DB_PASSWORD",
        "Start mysql with docker run -p3306:3306; private_key: ~/.keys/id_rsa",
        "token = os.environ.get(name)",
        "git clone ssh://git@example.org:22/a.git at 3f2a9c01d4e5b6a7c8d9e0f1a2b3c4d5e6f7a8b9",
        "max_tokens=100000 and http://localhost:8080/a@b",
    ],
)
def test_ordinary_text_is_kept(text):
    assert mask(text) == text


@pytest.mark.parametrize("level", [mask, mask_eagerly])
def test_no_part_of_an_everyday_secret_is_left(level):
    for text, secret in [pair for seed in range(5) for pair in secrets(seed)]:
        masked = level(text)
        assert holds_secret(text)
        assert secret[1:8] not in masked
        assert secret[-7:] not in masked
        assert level(masked) == masked


@pytest.mark.parametrize(
    "value",
    [RANDOM, RANDOM[:14], RANDOM.lower(), "3f2a9c01d4e5b6a7c8d9e0f1a2b3c4d5", "k7#Qz!9xW@2pLr&v"],
)
def test_only_the_eager_level_masks_a_random_value_that_nothing_names(value):
    assert mask_eagerly(f"try {value} now") == "try [masked] now"
    assert mask(f"try {value} now") == f"try {value} now"


@pytest.mark.parametrize(
    "text",
    [
        "git cherry-pick 3f2a9c01d4e5b6a7c8d9e0f1a2b3c4d5e6f7a8b9",
        "pip install opentelemetry-instrumentation-psycopg2 PyQt6WebEngine",
        "cargo build --target x86_64-unknown-linux-gnu",
        "go test -run TestHTTP2ServerGoAwayV2 ./pkg/k8s/...",
        "ls /var/folders/zz/sjhvz13cb0gcrzzcncqtyw0000gn/T/build-2026-06-29T02-51-25-032Z",
        "NODE_OPTIONS=--max-old-space-size=8192 pnpm --filter=@chkit/plugin-backfill build",
        "cuecard show k3xq7zt2mw5b",
    ],
)
def test_the_eager_level_leaves_commands_usable(text):
    assert mask_eagerly(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a <private>b\nc</private> d <PRIVATE>e</PRIVATE>", "a [masked] d [masked]"),
        ("a <private>b <private>c</private> d</private> e", "a [masked] e"),
        ("a <private>never closed", "a [masked]"),
        ("a <private>`code`</private> b", "a [masked] b"),
        ("Put it in <private> tags", "Put it in <private> tags"),
    ],
)
def test_private_text_is_masked_at_both_levels(text, expected):
    assert mask(text) == mask_eagerly(text) == excerpt(text) == expected


def test_an_excerpt_never_ends_in_half_a_secret():
    text = excerpt("a" * 480 + " ghp" + "_" + RANDOM + " b" * 100)
    assert len(text) == 500
    assert RANDOM[:8] not in text


@settings(derandomize=True, database=None)
@given(st.text(st.characters(codec=None)))
def test_masked_text_can_always_be_stored(text):
    assert mask(text).encode().decode() == mask(text)
