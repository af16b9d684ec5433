import os

import pytest

from cuecard import textfile
from cuecard.errors import InvalidError
from cuecard.files import file_stamp, is_inside, write_atomically
from cuecard.text import head_and_tail

ENCODINGS = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_file_with_a_byte_order_mark_opens_in_every_way(tmp_path, encoding):
    file, text = tmp_path / "notes", "退款 café 🙂\n" * 50
    file.write_bytes(f"\ufeff{text}".replace("\n", "\r\n").encode(encoding))
    assert textfile.read_text(file) == textfile.read_end(file, 10_000) == text
    assert textfile.read_start(file, 101).startswith("退款 café 🙂\n")
    assert textfile.read_end(file, 101).endswith("\n退款 café 🙂\n")
    with textfile.open_text(file) as opened:
        assert opened.read() == text


@pytest.mark.parametrize("read", [textfile.read_text, textfile.open_text])
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("a\ncafé\n".encode("cp1252"), r"UTF-8 \(line 2\)"),
        (b"\xef\xbb\xbfa\nb\n\xe9\n", r"UTF-8 \(line 3\)"),
        ("a\nb".encode("utf-16")[:-1], r"UTF-16-LE \(line 2\)"),
    ],
)
def test_bytes_that_are_not_text_are_refused_with_their_line(tmp_path, read, data, cause):
    (tmp_path / "notes").write_bytes(data)
    with pytest.raises(InvalidError, match=cause):
        read(tmp_path / "notes")


def test_a_stamp_changes_when_a_file_is_replaced_by_one_of_the_same_size_and_time(tmp_path):
    file = tmp_path / "notes"
    assert file_stamp(file) is None
    file.write_text("one")
    before = file_stamp(file)
    assert file_stamp(file) == before
    write_atomically(file, b"two")
    os.utime(file, ns=(before.modified_ns, before.modified_ns))
    assert file_stamp(file) != before


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def chunks():
        yield b"new"
        raise OSError("The disk is full")

    file = tmp_path / "out/notes"
    file.parent.mkdir()
    file.write_text("old")
    with pytest.raises(OSError, match="full"):
        write_atomically(file, chunks())
    assert [each.read_text() for each in file.parent.iterdir()] == ["old"]


@pytest.mark.parametrize(("follow", "expected"), [(True, "new"), (False, "old")])
def test_a_link_is_followed_only_on_request(tmp_path, follow, expected):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_text("old")
    link.symlink_to(target)
    write_atomically(link, b"new", follow_link=follow)
    assert (link.read_text(), target.read_text()) == ("new", expected)


def test_a_folder_with_a_longer_name_is_not_inside():
    paths = ("/a/b", "/a/b/c", "/a/bc", "/a")
    assert [is_inside(path, "/a/b") for path in paths] == [True, True, False, False]
    assert is_inside("/a", "/")


def test_only_the_middle_of_a_long_text_is_left_out():
    assert [head_and_tail(text, 2, 1) for text in ("abc", "abcd")] == ["abc", "ab\nd"]
    assert head_and_tail("one two three four", 6, 7, whole_words=True) == "one \n four"
