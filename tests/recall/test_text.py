import random

import pytest

WRITTEN = [
    ("Migrations are squashed monthly", "squashing a migration"),
    ("Call getUserProfile only once", "user profile"),
    ("Call getUserProfile only once", "get_user_profile"),
    ("MAX_RETRY_COUNT is five", "maxRetryCount"),
    ("HTTPServer binds late", "http server"),
    ("a/b.py is generated", "a/b.py"),
    ("src/billing/invoice.py is generated", "invoice.py"),
    ("The parser is in C++", "C++"),
    ("The plugin is in C#", "c#"),
    ("Avoid rm -rf on the cache", "rm -rf"),
    ("Don't touch vendored code", "don't"),
    ("Don’t touch vendored code", "don't"),
    ("The café menu is naïve", "cafe"),
    ("The resume parser", "résumé"),
    ("Die Straße wird geprüft", "STRASSE"),
    ("Перед релизом обнови миграции", "миграции"),
    ("部署之前必须备份数据库", "备份"),
    ("デプロイの前に設定を確認する", "設定"),
    ("배포하기 전에 테스트를 실행한다", "배포"),
    ("使用Redis缓存会话", "redis"),
    ("使用Redis缓存会话", "缓存"),
    ("Memcached holds the sessions", "为什么memcached很慢"),
    ("ＦＵＬＬＷＩＤＴＨ letters", "fullwidth"),
    ("तैनाती से पहले जाँच करें", "तैनाती"),
    ("Quote NEAR and OR in filters", 'NEAR("filters" OR *'),
]


@pytest.mark.parametrize(("summary", "query"), WRITTEN)
def test_text_is_found_as_it_was_written(library, summary, query):
    library.add("wanted", summary)
    assert library.ids(query)[:1] == ["wanted"]


def test_languages_named_with_punctuation_stay_apart(library):
    library.add_many({"c": "The driver is in C", "cpp": "The parser is in C++"})
    assert (library.ids("C++"), library.ids("C")) == (["cpp"], ["c"])


def test_other_languages_pass_the_keyword_gate_when_the_model_is_on(hybrid):
    hybrid.add_many(
        {
            "zh": "数据库迁移之前必须先备份",
            "ja": "デプロイの前に設定ファイルを確認する",
            "ko": "배포하기 전에 통합 테스트를 실행한다",
            "de": "Die Rechnungen werden immer am Monatsende erzeugt und nicht vorher",
        }
    )
    assert hybrid.ids("帮我做一下数据库迁移", "prompt") == ["zh"]
    assert hybrid.ids("設定ファイルを変更してください", "prompt") == ["ja"]
    assert hybrid.ids("통합 테스트를 고쳐줘", "prompt") == ["ko"]
    assert hybrid.ids("Wann werden die Rechnungen erzeugt?", "prompt") == ["de"]
    for unrelated in ("今天天气怎么样", "오늘 날씨 어때요", "Wie ist das Wetter in der Stadt?"):
        assert hybrid.ids(unrelated, "prompt") == []


def test_every_field_but_a_command_match_is_indexed(library):
    fields = {"detail": "zebra", "tags": ["yak"], "focus": "walrus", "keywords": ["vole"]}
    library.add("wanted", "A note", on_command=["terraform apply"], **fields)
    for word in ("zebra", "yak", "walrus", "vole"):
        assert library.ids(word) == ["wanted"]
    assert library.ids("terraform apply") == []


def test_the_end_of_a_long_detail_is_indexed(library):
    library.add("long", "Runbook", detail=" ".join(f"step{n}" for n in range(5000)) + " quokka")
    assert library.ids("quokka") == ["long"]


def fuzzed(count):
    dice = random.Random(1)
    parts = [*"\"'*^:()[]{}+-#._/\\%$`|&;, \n\t\0\x1b", "\ud800", "\u202e", "\u0301", "İ", "ß", "²"]
    parts += [
        "AND",
        "OR",
        "NOT",
        "NEAR",
        "terms:",
        "pnpm",
        "C++",
        "数据",
        "😀",
        "error: ",
        "$ ",
        "_",
    ]
    return ["".join(dice.choices(parts, k=dice.randint(0, 12))) for _ in range(count)]


def test_no_query_is_read_as_search_syntax(library):
    cues = ("search", "prompt", "command", "error")
    found = 0
    for number, text in enumerate(fuzzed(10_000)):
        found += len(library.ids(text, cues[number % 4], command=text[::-1], limit=number % 3))
    assert found


def test_odd_text_can_be_indexed_embedded_and_removed(hybrid):
    texts = fuzzed(60)
    hybrid.add_many({f"n{n}": "x " + text.replace("\ud800", "") for n, text in enumerate(texts)})
    hybrid.wait_until(lambda state: not state.pending)
    for number, text in enumerate(texts):
        assert hybrid.search(text).degraded == ""
        hybrid.cards.purge(f"n{number}")
    assert hybrid.ids("pnpm") == ["pnpm"]
