import gzip
import json

import pytest

from photolore.datasets.questions import Box, QuestionError, read_questions, spell_tags

ITEM = {"image": "a.jpg", "question": "Why?", "choices": ["Rain.", "Sun."], "answer": 1}


def write(folder, text, encoding="utf-8"):
    (folder / "a.jpg").touch()
    (folder / "items.jsonl").write_text(text, encoding, newline="")
    return folder / "items.jsonl"


def test_reads_visual7w(data):
    questions = read_questions(data / "questions" / "val.jsonl")
    assert len(questions) == 688
    assert all(len(q.choices) == 4 and q.answer in range(4) for q in questions)


def test_reads_real_rows_in_vcr_format(data, tmp_path):
    source = data / "questions" / "gd_vcr_no_images.jsonl.gz"
    rows = [json.loads(line) for line in gzip.decompress(source.read_bytes()).splitlines()]
    for row in rows:
        (tmp_path / row["img_fn"]).parent.mkdir(exist_ok=True)
        (tmp_path / row["img_fn"]).touch()
        boxes = [[index, 0, index + 9, 9, 0.9] for index in range(len(row["objects"]))]
        (tmp_path / row["metadata_fn"]).write_text(json.dumps({"boxes": boxes}))
    questions = read_questions(source, tmp_path)
    assert [q.id for q in questions] == [row["annot_id"] for row in rows]
    for question, row in zip(questions, rows, strict=True):
        texts = [row["question"], *row["answer_choices"], *row["rationale_choices"]]
        tags = {tag for text in texts for word in text if isinstance(word, list) for tag in word}
        assert question.tags == tags
        assert [box.name for box in question.boxes] == row["objects"]
        assert (question.answer, question.rationale) == (
            row["answer_label"],
            row["rationale_label"],
        )


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    item = ITEM | {"question": "Why is [0] wet?", "boxes": [[1, 2, 3, 4, "dog"]], "choices": [1, 2]}
    [question] = read_questions(write(tmp_path, f"\r\n{json.dumps(item)}\r\n\r\n", "utf-8-sig"))
    assert (question.boxes, question.choices) == ((Box(1, 2, 3, 4, "dog"),), ("1", "2"))


def test_labels_can_be_left_unread(tmp_path):
    path = write(tmp_path, json.dumps(ITEM | {"answer": "Sun."}))
    assert read_questions(path, labels=False)[0].answer is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"answer": 2}, "index, from 0"),
        ({"answer": "B"}, "index, from 0"),
        ({"image": None}, "'image' must be text"),
        ({"image": "b.jpg"}, "no photo at"),
        ({"question": " "}, "empty"),
        ({"question": "why " * 1000}, "limit of 2000"),
        ({"choices": "Rain.;Sun."}, "list of texts"),
        ({"choices": ["x"] * 27}, "limit of 26"),
        ({"boxes": [[5, 5, 1, 1]]}, "not a box"),
        ({"boxes": [1, 1, 5, 5]}, "not a box"),
        ({"question": "Who is [1]?", "boxes": [[1, 1, 5, 5]]}, r"\[1\] points at no box"),
    ],
)
def test_a_bad_item_is_named_by_line(tmp_path, change, message):
    path = write(tmp_path, f"{json.dumps(ITEM)}\n{json.dumps(ITEM | change)}\n")
    with pytest.raises(QuestionError, match=f"line 2: .*{message}"):
        read_questions(path)


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        ("", "utf-8", "no questions"),
        (json.dumps(ITEM), "utf-16", "not UTF-8"),
        (json.dumps(ITEM, indent=2), "utf-8", "one whole object"),
        (json.dumps([ITEM]), "utf-8", "one JSON object"),
        ('{"image": "a.jpg"}', "utf-8", "'question' is missing"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, text, encoding, message):
    with pytest.raises(QuestionError, match=message):
        read_questions(write(tmp_path, text, encoding))


def test_spelled_tags_remember_their_boxes():
    text, spans = spell_tags("Are [0, 2] near [1]?", ["man", "dog", "woman"].__getitem__)
    assert text == "Are man and woman near dog?"
    assert [(text[a:b], box) for a, b, box in spans] == [("man", 0), ("woman", 2), ("dog", 1)]
