"""Question sets, with or without expected answers."""

import os
from collections.abc import Mapping

from pydantic import BaseModel, ConfigDict

from .errors import InputError
from .files import read_table
from .files.headers import Columns
from .files.rows import Row

_FIELDS = {
    "query": ("question", "prompt", "request", "text", "input", "questions", "queries", "frage"),
    "id": ("question id", "query id", "qid"),
    "expected": ("expected items", "expected tools", "expected names", "expected answer", "expected answers"),
    "category": ("topic",),
}


class Question(BaseModel):
    """Something to ask, and what a right answer may name."""

    model_config = ConfigDict(frozen=True)

    id: str | int | float
    query: str
    expected: tuple[str, ...] | None = None
    """None when the question is unlabelled; empty when nothing fits."""
    category: str = ""


def read_questions(
    path: str | os.PathLike[str],
    *,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> list[Question]:
    """Read questions from any kind of file that `read_rows` takes."""
    table = read_table(path, Columns(_FIELDS, columns), sheet, encoding)
    questions = []
    places: dict[str, str] = {}
    for number, row in enumerate(table.rows, 1):
        try:
            question = _question(row, number)
        except InputError as error:
            table.problems.append(f"{row.place}: {error}")
            continue
        if (first := places.setdefault(str(question.id), row.place)) != row.place:
            table.problems.append(f"{row.place}: the id {question.id!r} is taken ({first}). Change one.")
        questions.append(question)
    table.conclude()
    return questions


def _question(row: Row, number: int) -> Question:
    if not row.text("query"):
        raise InputError("the query is empty. Fill it in, or delete the row.")
    id = row.value("id")
    return Question(
        id=id if type(id) in (int, float) else row.text("id") or number,
        query=row.text("query"),
        expected=None if row.value("expected") is None else row.texts("expected"),
        category=", ".join(row.texts("category"))
        if isinstance(row.value("category"), list)
        else row.text("category"),
    )
