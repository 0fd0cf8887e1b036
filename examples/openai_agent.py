"""Ground a plain OpenAI agent: python examples/openai_agent.py "What can lay out a PCB?" """

import os
import sys

from openai import OpenAI

from grounding import Grounder, example_inventory

client = OpenAI()
grounder = Grounder(example_inventory(), model=None)


@grounder.wrap(policy="remove")
def recommend(question, briefing):
    return client.chat.completions.create(
        model=os.environ.get("MODEL", "gpt-4.1-mini"),
        messages=[
            {"role": "system", "content": briefing.instructions},
            {"role": "user", "content": question},
        ],
    )


result = recommend(" ".join(sys.argv[1:]) or "What can lay out a PCB?")
print(result.status, [item.name for item in result.items])
print(result.text)
