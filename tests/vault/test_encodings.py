import pytest

from hippod.base.errors import FileError
from hippod.vault.reader import decode

GERMAN = [
    "- für\n",
    "- Öl\n",
    "# Büro\n- Mag Käse\n",
    "- Größe\n",
    "- äußerst\n",
    "- 5 € – „gut“\n",
]
CHINESE = [
    "- 目录 模型 状态\n",
    "- 你好\n",
    "**红线**\n",
    "- 用 Python\n",
    "- 用戶喜歡喝茶\n",
    "- Lives in 上海 · F1\n",
]


@pytest.mark.parametrize(
    ("text", "encoding"), [(t, "cp1252") for t in GERMAN] + [(t, "gbk") for t in CHINESE]
)
def test_short_files_come_out_right(text, encoding):
    note = decode(text.encode(encoding), "a.md")
    assert note.text == text
    assert note.encode(text) == text.encode(encoding)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("- Живёт в Москве\n", "cp1251"),
        ("- Μένει στην Αθήνα\n", "cp1253"),
        ("- גר בירושלים\n", "cp1255"),
        ("- Mieszka w małym mieście\n", "cp1250"),
    ],
)
def test_a_short_file_in_another_code_page_is_refused(text, encoding):
    with pytest.raises(FileError, match="Save it again as UTF-8"):
        decode(text.encode(encoding), "a.md")


def test_a_gbk_log_is_filed_and_left_as_it_is(vault):
    log, data = vault.write_log("x"), "# 聊天\n## 关键发现\n- 用户对花生过敏。\n".encode("gbk")
    log.write_bytes(data)
    assert vault.json("sync")["problems"] == []
    assert vault.entry("花生", place="long_term")
    assert log.read_bytes() == data


def test_writing_keeps_the_other_bytes_and_what_the_code_page_lacks(vault):
    original = "# Gedächtnis\r\n\r\n## Identity\r\n- Größe: 1,80 &#228;\r\n".encode("cp1252")
    vault.file("long_term").write_bytes(original)
    vault.save("chat", findings=["[F1] [identity] 用户住在北京", "[F1] [identity] Born in Łódź"])
    assert vault.file("long_term").read_bytes().startswith(original)
    assert vault.entry("北京") and vault.entry("Łódź")
    assert vault.json("sync") == {"changed": [], "problems": []}
    vault.json("retire", vault.entry("北京")["id"])
    assert not vault.entries("北京") and vault.entry("Größe")


def test_another_code_page_is_refused_by_name():
    with pytest.raises(FileError, match=r"a\.md.*UTF-8"):
        decode("- Пользователь живёт в Москве и любит чай\n".encode("cp1251"), "a.md")
