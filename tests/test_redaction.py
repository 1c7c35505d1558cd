"""Secrets and home folder names go; everything else stays. Secrets are made at run time, so none is committed."""

import random
import string

import pytest

from agentnote_core.redaction import REDACTED, printable, redact

ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"
_random = random.Random(2)


def noise(length: int, alphabet: str = ALNUM) -> str:
    return "".join(_random.choices(alphabet, k=length))


SECRETS = {
    "github": f"ghp_{noise(36)}",
    "github installation": f"ghs_{noise(36)}",
    "github fine-grained": f"github_pat_{noise(22)}_{noise(59)}",
    "gitlab": f"glpat-{noise(20)}",
    "aws": f"AKIA{noise(16, string.ascii_uppercase + '234567')}",
    "anthropic": f"sk-ant-api03-{noise(93)}AA",
    "openai": f"sk-proj-{noise(74)}T3BlbkFJ{noise(74)}",
    "openrouter": f"sk-or-v1-{noise(64, HEX)}",
    "deepseek": f"sk-{noise(32, HEX)}",
    "google": f"AIza{noise(35)}",
    "google oauth": f"GOCSPX-{noise(28)}",
    "slack": f"xoxb-{noise(12, string.digits)}-{noise(13, string.digits)}-{noise(24)}",
    "slack webhook": f"https://hooks.slack.com/services/T{noise(8).upper()}/B{noise(10).upper()}/{noise(24)}",
    "stripe": f"sk_live_{noise(24)}",
    "stripe webhook": f"whsec_{noise(32)}",
    "npm": f"npm_{noise(36)}",
    "pypi": f"pypi-AgEIcHlwaS5vcmc{noise(70)}",
    "hugging face": f"hf_{noise(34, string.ascii_letters)}",
    "sendgrid": f"SG.{noise(22)}.{noise(43)}",
    "groq": f"gsk_{noise(52)}",
    "digitalocean": f"dop_v1_{noise(64, HEX)}",
    "shopify": f"shpat_{noise(32, HEX)}",
    "linear": f"lin_api_{noise(40)}",
    "jwt": f"eyJ{noise(33)}.eyJ{noise(60)}.{noise(43)}",
}
SETTINGS = [
    "{}",
    "use {} for now",
    "It is {}.",
    "try {}, then stop",
    "is it {}?",
    "here ({}); go",
    "`{}`",
    "**{}**",
    '{{"value": "one\\n{}\\ntwo"}}',
    "キーは{}です。",
    "🎉 これ「{}」を使って",
    "\x1b[32m{}\x1b[0m",
]


@pytest.mark.parametrize("provider", SECRETS)
def test_a_secret_goes_and_the_words_around_it_stay(provider):
    for setting in SETTINGS:
        before, after = printable(setting.format("@@")).split("@@")
        result = redact(setting.format(SECRETS[provider]))
        assert SECRETS[provider][-12:] not in result, setting
        assert result.startswith(before), setting
        assert result.endswith(after), setting


def test_a_secret_goes_every_time_it_occurs():
    for secret in SECRETS.values():
        assert secret[-12:] not in redact(f"{secret} and again {secret} and {secret}")


def test_an_invisible_character_does_not_hide_a_secret():
    secret = SECRETS["github"]
    assert redact(f"{secret[:9]}\u200b{secret[9:]}") == REDACTED


def test_a_private_key_goes_even_when_cut_short():
    key = "-----BEGIN RSA PRIVATE" + f" KEY-----\n{noise(64)}\n{noise(64)}"
    assert redact(f"see\n{key}\n-----END RSA PRIVATE KEY-----\nthanks") == f"see\n{REDACTED}\nthanks"
    assert redact(f"see\n{key}") == f"see\n{REDACTED}"


def test_the_words_after_a_mere_mention_of_a_key_header_stay():
    text = "The file starts with `-----BEGIN RSA PRIVATE" + " KEY-----`, so parse it as PEM."
    assert redact(text) == text


@pytest.mark.parametrize("password", ["hunter2", "p@ss:w0rd", "a/b+c=", "p%40ss", "ひみつ", "x#y?z"])
@pytest.mark.parametrize("url", ["postgres://app:{}@db.example.com:5432/app", "redis://:{}@cache/0"])
def test_a_password_in_a_url_goes(url, password):
    result = redact(f"connect to {url.format(password)} now")
    assert password not in result
    assert result.startswith("connect to ")
    assert result.endswith(" now")


@pytest.mark.parametrize(
    "setting",
    [
        "password={}",
        "DB_PASSWORD={} make run",
        "PGPASSWORD='{}' psql",
        'password: "{}"',
        '{{"password": "{}"}}',
        '{{\\"client_secret\\": \\"{}\\"}}',
        'password: str = "{}"',
        'const apiKey: string = "{}";',
        "**Password:** {}",
        "password:\t{}",
        "PASS={}",
        'token = login(password="{}")',
        'token="' + "x" * 300 + '{}"',
        'password="{}',
        'password="a\\"{}"',
        "the password is {}.",
        "password：{}です",
        "パスワードは{}です",
        "APIキー: {}",
        "export API_KEY={}",
        "AWS_SECRET_ACCESS_KEY={}",
        "SECRET_KEY_BASE={}",
        "ENCRYPTION_KEY={}",
        "login --password {}",
        "mysql -u root -p{} app",
        "curl -u admin:{} https://example.com",
        "Authorization: Bearer {}",
        "https://example.com/?token={}&page=2",
        "https://example.com/?token=no&password={}",
        "Server=db;Pwd={};",
    ],
)
def test_an_assigned_secret_goes(setting):
    secret = f"{noise(14)}7"
    assert secret not in redact(setting.format(secret))


@pytest.mark.parametrize(
    "password", ["hunter", "MyPassword", "$ecret99!", "*x9!kkq2", "ab(9!xq", "%tr0ng", "ab'9xq2", "grüß99"]
)
def test_an_awkward_password_goes_whole(password):
    assert redact(f"DB_PASSWORD={password} make") == f"DB_PASSWORD={REDACTED} make"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/Users/alice/src/app.ts", "~/src/app.ts"),
        ("/Users/Alice Smith/src", "~/src"),
        ("see /home/alice.", "see ~."),
        ("(/home/alice.b/x)", "(~/x)"),
        ("/home/josé/x", "~/x"),
        ("/Users/山田/x", "~/x"),
        ("ファイルは/Users/alice/xです", "ファイルは~/xです"),
        ("場所は/home/aliceです", "場所は~です"),
        ("file:///Users/alice/x", "file://~/x"),
        ("vscode://file/Users/alice/x", "vscode://file~/x"),
        ("cc -I/home/alice/include", "cc -I~/include"),
        ("--- a/Users/alice/x", "--- a~/x"),
        ("/Volumes/Disk/Users/alice/x", "~/x"),
        (r"(\/Users\/alice\/x)", r"(~\/x)"),
        ("?path=%2FUsers%2Falice%2Fx", "?path=~%2Fx"),
        (r"\\wsl$\Ubuntu\home\alice\x", r"~\x"),
        ("one\\n/home/alice/x", "one\\n~/x"),
        (r"C:\Users\alice\src", r"~\src"),
        (r"場所はC:\Users\alice\src", r"場所は~\src"),
        (r"C:\Users\Alice Smith\src", r"~\src"),
        (r"C:\Users\O'Neil\src", r"~\src"),
        (r"c:\\users\\alice\\src", r"~\\src"),
        (r"copy C:\Users\alice to D:\x", r"copy ~ to D:\x"),
        ("C:/Users/alice/src", "~/src"),
        ("/mnt/c/Users/alice/src", "~/src"),
        ("file:///c%3A/Users/alice/src", "file:///~/src"),
        ("/Users/alice/.claude/projects/-Users-alice-src/x", "~/.claude/projects/~-src/x"),
        ("the folder `-Users-alice-src`", "the folder `~-src`"),
    ],
)
def test_a_home_folder_loses_its_name(text, expected):
    assert redact(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "src/home/index.ts",
        "../home/index.ts",
        "app/(site)/home/page.tsx",
        "import x from '@/home/index'",
        r"src\home\index.ts",
        "src/Users/List.tsx",
        "https://example.com/home/about",
        "GET /users/42",
        f"commit {noise(40, HEX)}",
        "Agentnote-Session: 50b9c691-167f-4440-8abd-6f041cb2bf74",
        "Promise<User>",
        "token: str",
        "def login(password: str, token: Optional[str] = None):",
        "password: SecretStr",
        "password = request.form['password']",
        "password = getpass()",
        "connect(password=password)",
        "token = self.access_token",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "PASSWORD=$DB_PASSWORD",
        "password=<your password>",
        "max_tokens=100000000",
        "the password is wrong",
        "// 1-pass: bridge",
        'login(password="", user="alice")',
        "set `password=` in the file, then `run`",
        "use Bearer authentication",
        "http://localhost:3000/@alice",
        "git@github.com:owner/repo.git",
        "postgres://app:${PASSWORD}@db/app",
        "task-management-for-Version2-rollout",
        "パスワードを変更して 👩‍💻",
    ],
)
def test_ordinary_text_stays(text):
    assert redact(text) == text


def test_redacting_twice_changes_nothing_more():
    once = redact(f"password=hunter2 {SECRETS['github']} redis://:hunter2@cache /home/alice/home/x")
    assert redact(once) == once


def test_text_becomes_printable():
    assert redact("a\r\nb\x00\u202e\x1b[1mc\ud83d") == "a\nbc\ufffd"
