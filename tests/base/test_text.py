"""Bytes into text: files that people save, and what programs print."""

import sys

import pytest

from gpu_wizard.base import process
from gpu_wizard.base.errors import BadInput
from tests.common import decoded

CHINESE = "找不到指定的模块。由于找不到 cudnn64_8.dll，无法继续执行代码"
FRAME = '  File "C:\\Users\\{}\\train.py", line 12, in <module>\n    from torch import nn\n'
WESTERN = [
    r"C:\Users\Müller",
    r"C:\Users\François\Téléchargements",
    r"C:\Users\Núñez\año",
    r'name = "Übung für Anfänger"',
    'File "C:\\Users\\Müller\\train.py", line 1\nImportError: DLL load failed',
]


@pytest.mark.parametrize("text", WESTERN)
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_a_western_windows_file_reads_right(text, encoding):
    assert decoded(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "text", [CHINESE, r"C:\Users\张三\gpu", 'name = "深度学习"', "# 课程\nnumpy>=1\n"]
)
@pytest.mark.parametrize("encoding", ["gbk", "utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_a_chinese_windows_file_reads_right(text, encoding):
    assert decoded(text.encode(encoding)) == text


@pytest.mark.parametrize(("user", "encoding"), [("Müller", "cp1252"), ("张三", "gbk")])
def test_a_users_name_reads_right_in_a_long_traceback(user, encoding):
    log = FRAME.format(user) * 90
    assert decoded(log.encode(encoding)) == log


def test_one_chinese_message_reads_right_in_a_long_english_log():
    english = FRAME.format("li") * 30
    log = f"{english}{CHINESE}\n{english * 2}"
    assert decoded(log.encode("gbk")) == log


@pytest.mark.parametrize(
    "text", ['{"name": "Beë Râdô-Teçmâré"}', "100%|██████████| 5/5 [00:01]\n" * 99]
)
def test_utf_8_is_not_mistaken_for_chinese(text):
    assert decoded(text.encode()) == text


def test_what_is_not_text_is_named():
    with pytest.raises(BadInput, match="with UTF-8 encoding"):
        decoded(bytes(range(256)) * 4)


@pytest.mark.parametrize(
    ("text", "encoding"), [(WESTERN[0], "cp1252"), (WESTERN[0], "cp850"), (CHINESE, "gbk")]
)
def test_a_programs_output_is_read_in_the_encoding_that_its_caller_names(text, encoding):
    printing = f"import sys; sys.stdout.buffer.write({text.encode(encoding)})"
    assert process.run([sys.executable, "-c", printing], encoding=encoding).stdout == text
