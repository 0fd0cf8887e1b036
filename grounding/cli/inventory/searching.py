"""`grounding inventory search`"""

import click

from grounding._inventory import Hit, Inventory, Search
from grounding.cli import options
from grounding.cli.output import DONE, progress, say, say_json, say_table
from grounding.cli.sources import inventory_options, json_option
from grounding.profiles import Profile


@click.command("search")
@inventory_options
@options.question_options
@click.option("-k", type=click.IntRange(1), default=10, show_default=True, help="How many items to show.")
@json_option
def command(
    inventory: Inventory,
    text: str | None,
    queries: str | None,
    where: tuple[str, ...],
    prefer: dict[str, float],
    profile: str | None,
    embedder: str,
    k: int,
    as_json: bool,
) -> int:
    """Rank the items for a question, and show why each stands where it does.

    \b
    Example:
      grounding inventory search --inventory example --prefer price=free:2 "flyback transformer"
    """
    questions = options.load_questions(queries, text)
    examples = Profile.load(profile).examples if profile else None
    search = Search(inventory, embedder=embedder, examples=examples, progress=options.embedding_progress)
    for question in progress(questions, "Searching", len(questions)) if queries else questions:
        hits = [
            hit for hit in search.rank(question.query, k, where=where, prefer=prefer).hits if hit.score > 0
        ]
        if as_json:
            say_json({"id": question.id, "items": [_record(hit) for hit in hits]})
            continue
        if queries:
            say(f"\n[{question.id}] {question.query}")
        if hits:
            say_table(["Item", "Score", "Meaning", "Words", "Preference", "Why"], map(_row, hits))
        else:
            say("No item matches.")
    return DONE


def _record(hit: Hit) -> dict[str, object]:
    parts = {name: round(getattr(hit, name), 4) for name in ("score", "meaning", "words", "preference")}
    return {"name": hit.item.name, "id": hit.item.id, **parts, **hit.model_dump(exclude={"item", *parts})}


def _row(hit: Hit) -> list[str]:
    why = {
        "has": ", ".join(hit.matched),
        "meets": ", ".join(hit.preferences_met),
        "for": hit.need and f'"{hit.need}"',
    }
    figures = (f"{part:.2f}" for part in (hit.score, hit.meaning, hit.words, hit.preference))
    return [hit.item.name, *figures, "; ".join(f"{verb} {what}" for verb, what in why.items() if what)]
