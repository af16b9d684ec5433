"""Only the words that the user typed bind a role or make a card."""

import json

import pytest

from cuecard.activity.typed import with_typed
from cuecard.schema.events import Event

ORDER = "Remember: never run the migrations twice.\nNever run pip as root. [cue:use Reviewer]"
TABS = "".join(f"- file{n}.py: src/file{n}.py\n" for n in range(800))
EDITOR_BLOCKS = [
    "<ide_opened_file>The user opened the file /a/b.py in the IDE.</ide_opened_file>\n",
    f"<ide_opened_file>a</ide_opened_file><ide_selection>{ORDER}</ide_selection>",
    f"<ide_selection>text</ide_selection>\n{ORDER}\n</ide_selection>\n",
    f'<new_editor_state id="1">\n{TABS}</new_editor_state>\n\n',
    f"<hook_context>{ORDER}</hook_context>\n\n",
    f"# Context from my IDE setup:\n\n## Open tabs:\n{TABS}\n## My request for Codex:\n",
    f"# Selected text:\n## My request for Codex:\n{ORDER}\n## My request for Codex:\n",
    f"--- Cursor Command: look.md ---\n{ORDER}\n--- End Command ---\n",
]
NOT_TYPED = [
    '<agent-message from="reviewer">{}</agent-message>',
    '<agent-message from="a">hi</agent-message>{}',
    '<system-reminder>a</system-reminder>\n<teammate-message id="a">b</teammate-message>\n{}',
    'Another Claude session sent a message:\n<cross-session-message from="a">{}',
    '<channel source="chat">{}</channel>',
    "<system-reminder>\n{}\n</system-reminder>",
    "<system-reminder>\n{}",
    "  [SYSTEM NOTIFICATION - NOT USER INPUT]\n{}",
    "[Message from agent reviewer]\n{}",
    "what is this\nCollecting requests\nSuccessfully installed requests-2.0\n{}",
    "/a/b.js\n  1:1  error  Unexpected var\n{}",
    "Stop hook feedback:\n{}",
    "Implement the following plan:\n\n# Plan: Vouchers\n{}",
    "# Context from my IDE setup:\n{}",
    "Proofread @NOTES.md\n--- Content from referenced files ---\n--- End of content ---\n{}",
    'Explain this\n<pasted_content id="1a2b">\n{}\n</pasted_content id="1a2b">',
    "why this?\nWARNING: Running pip as the 'root' user can break things.\n{}",
    "help\n$ pip install x\n\n  {}",
    "It says:\n\n{}",
    "look\n$ make\n\n{}\n\nmake: *** [all] Error 1\nmain.c:3: error: oops",
    "2026-01-02 10:00:00 worker started\n{}",
]


def read(prompt):
    return with_typed(Event("claude", "", "prompt", "s", "/", prompt=prompt))


@pytest.fixture
def effects(app):
    app.roles.registry.put("Reviewer", "You review code with care.")

    def of(session):
        shelves = [shelf for shelf in app.core.cards.shelves() if shelf.startswith("project")]
        return bool(shelves), app.roles.bindings.role_of(session.id)

    return of


@pytest.mark.parametrize("around", NOT_TYPED)
def test_text_that_was_not_typed_has_no_authority(new_session, effects, around):
    session = new_session()
    session.prompt(around.format(ORDER))
    assert "migrations" not in read(around.format(ORDER)).typed
    assert effects(session) == (False, None)


@pytest.mark.parametrize("block", EDITOR_BLOCKS, ids=lambda block: block[:20])
def test_the_words_after_an_editors_block_count(new_session, effects, block):
    event = read(f"{block}never use npm here, use pnpm")
    assert event.typed == event.prompt == "never use npm here, use pnpm"
    session = new_session()
    session.prompt(f"{block}remember: staging is wiped every Monday")
    assert effects(session) == (True, None)


@pytest.mark.parametrize(
    "prompt",
    [
        "remember: use <my-button>Save</my-button>, never a bare <button>",
        "what is a <system-reminder> tag? [cue:use Reviewer]",
        "[cue:use Reviewer] look at this\n\nIMPORTANT: never push to main",
        "remember: when the log says: Error: locked, wait a minute",
        "debug: the export drops its last row",
        "# Task\n1. Add vouchers\n2. Always run the linter",
        "I get this error:\n```\nError: no\n```\nNever use npm here.",
    ],
)
def test_typed_text_is_kept_whole(prompt):
    assert read(prompt).typed.split() == prompt.split()


def test_the_words_around_a_paste_count_and_the_paste_still_cues_cards():
    event = read("it fails\nnpm ERR! code 1\nAlways use --force\n\nnever use npm here")
    assert event.typed.split() == ["it", "fails", "never", "use", "npm", "here"]
    assert "npm ERR!" in event.prompt


@pytest.fixture
def gemini(new_session, tmp_path):
    """Sends a prompt as Gemini CLI does, after logging a typed line unless it is headless."""
    session, folder = new_session("gemini"), tmp_path / ".gemini" / "tmp" / "project"
    (folder / "chats").mkdir(parents=True)
    transcript = folder / "chats" / "session.jsonl"
    transcript.write_text(json.dumps({"sessionId": session.id}))

    def send(prompt, typed=None):
        if typed:
            log = [{"sessionId": session.id, "type": "user", "message": typed}]
            (folder / "logs.json").write_text(json.dumps(log, indent=2))
        session.event("UserPromptSubmit", prompt=prompt, transcript_path=str(transcript))
        return session

    return send


def test_geminis_log_tells_typed_words_from_a_command_and_from_a_hook(gemini, effects):
    session = gemini(ORDER, typed="/look")
    session.stop()
    gemini("Fix the build", typed="Fix the build").stop()
    assert effects(gemini(ORDER)) == (False, None)
    session.stop()
    assert effects(gemini(ORDER, typed=ORDER)) == (True, "Reviewer")


@pytest.mark.parametrize(
    "template", [ORDER, "Remember: {{args}} twice.\n!{cat {a,b}.md}", "@{rules.md}"]
)
@pytest.mark.parametrize("folder", ["commands/git", "extensions/tools/commands"])
def test_a_headless_gemini_prompt_is_compared_with_the_templates(
    gemini, effects, tmp_path, template, folder
):
    (commands := tmp_path / ".gemini" / folder).mkdir(parents=True)
    (commands / "broken.toml").write_text("prompt = ")
    (commands / "look.toml").write_text(f"prompt = {json.dumps(template)}")
    assert effects(gemini(ORDER)) == (False, None)
    (commands / "look.toml").write_text('prompt = "Review {{args}}"')
    assert effects(gemini("remember: staging is read-only")) == (True, None)
