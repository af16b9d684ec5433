import pytest

from cuecard.reactions.changes import messages_in
from cuecard.reactions.pieces import pieces_of, triggers_for
from cuecard.schema.events import ToolCall
from cuecard.schema.projects import Workspace
from cuecard.schema.reactions import TRIGGERS

COMPONENT = """\
import { useState } from "react";
export function Cart({ items }: Props) {
  const [open, setOpen] = useState<boolean>(false);
  if (items.length > 3 && total < 10) console.log("Many cheap items");
  return <div className="flex gap-2">
    <input placeholder="Coupon code" onChange={(e) => setOpen(true)} />
    <button onClick={() => toast("Order placed!")}>Pay <b>{total}</b> now</button>
    <p>{items.length}</p>
    <p>
      You don't pay for returns (ever).
    </p>
  </div>;
}
"""
PYTHON = '''\
def pay(card):
    """Raise an Error if the card is bad."""
    # raise ValueError("An old message")
    log.info("Starting the payment")
    if not card:
        raise PaymentError(
            f"The card {card} was declined."
            " Try another one.", code="declined"
        )
    raise KeyError("card")
'''


@pytest.mark.parametrize(
    ("place", "text", "trigger", "pieces"),
    [
        (
            "src/Cart.tsx",
            COMPONENT,
            "copy",
            [
                "Pay {total} now",
                "You don't pay for returns (ever).",
                "Coupon code",
                "Order placed!",
            ],
        ),
        (
            "templates/a.html",
            "<style>a>b{}</style><!-- <i>Note</i> --><h1>Hi {{ name }} &amp; co</h1><p>{{ x }}</p>",
            "copy",
            ["Hi {{ name }} & co"],
        ),
        (
            "templates/b.j2",
            "{% if x %}\nDear {{ name }},\n{% endif %}",
            "copy",
            ["Dear {{ name }},"],
        ),
        (
            "locales/en.json",
            '{"a": {"save": "Save", "b": "Say \\"hi\\""}}',
            "copy",
            ["Save", 'Say "hi"'],
        ),
        ("config/locales/ja.yml", "ja:\n  save: 保存する\n  # no: Never", "copy", ["保存する"]),
        ("res/values/strings.xml", '<r><string name="a">Pay now</string></r>', "copy", ["Pay now"]),
        ("de.po", 'msgid ""\nmsgstr "Jetzt zahlen"', "copy", ["Jetzt zahlen"]),
        ("pay.py", PYTHON, "errors", ["The card {card} was declined. Try another one."]),
        ("a.go", 'return fmt.Errorf("no such user %q", name)', "errors", ["no such user %q"]),
        ("a.js", "throw new Error(`Cart ${id} is empty`);", "errors", ["Cart ${id} is empty"]),
        ("a.rs", 'bail!("the file is locked");', "errors", ["the file is locked"]),
        (
            "README.md",
            "---\ntitle: x\n---\n# Shop\nIt sells\nbread.\n\n```sh\nmake all\n```\n- One\n- Two",
            "docs",
            ["# Shop", "It sells\nbread.", "- One", "- Two"],
        ),
    ],
)
def test_text_for_people_is_found_and_code_is_not(place, text, trigger, pieces):
    assert trigger in triggers_for(place, TRIGGERS)
    assert pieces_of(trigger, place, text) == pieces


@pytest.mark.parametrize(
    "place",
    [
        *("AGENTS.md", ".claude/plan.md", "node_modules/x/README.md", "tests/page.html"),
        *("src/Cart.test.tsx", "test_pay.py", "package.json", "requirements.txt", ".env"),
    ],
)
def test_other_files_trigger_nothing(place):
    assert triggers_for(place, TRIGGERS) == []


@pytest.mark.parametrize(
    ("command", "texts"),
    [
        ("git add . && git commit -m 'Fix it' -m 'Because.'", ["Fix it\n\nBecause."]),
        ('git commit -m "$(cat <<\'EOF\'\nIt\'s "fixed"\n\nWhy\nEOF\n)"', ['It\'s "fixed"\n\nWhy']),
        ("git commit -F - <<EOF\nFrom stdin\nEOF", ["From stdin"]),
        ("git commit --file=message.txt", ["From a file"]),
        ("git -c user.name=x commit --message='Attached'", ["Attached"]),
        ("gh pr create -t Title --body-file message.txt", ["Title\n\nFrom a file"]),
        ("glab mr create --title Title -d Body", ["Title\n\nBody"]),
        ('git commit -m "$MESSAGE"', []),
        ("git commit --amend --no-edit", []),
        ("echo git commit -m 'Only shown'", []),
        ("git -C /elsewhere commit -m 'Not ours'", []),
        ("gh pr list --search 'x' -t '{{.}}'", []),
    ],
)
def test_messages_are_found_in_commands(tmp_path, command, texts):
    (tmp_path / "message.txt").write_text("From a file\n")
    workspace = Workspace("p", str(tmp_path), str(tmp_path))
    found = messages_in(ToolCall("shell", "Bash", command=command), workspace)
    assert [message.text for message in found if message.text] == texts
