"""Ground a LangChain agent that has a tool: python examples/langchain_agent.py "What can lay out a PCB?" """

import os
import sys

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

from grounding import Grounder, example_inventory

grounder = Grounder(example_inventory(), model=None)


def search_catalogue(need: str) -> str:
    """Find approved tools for a need."""
    return "\n".join(f"{hit.item.name}: {hit.item.description}" for hit in grounder.search.rank(need, 5).hits)


agent = create_agent(
    ChatOpenAI(model=os.environ.get("MODEL", "gpt-4.1-mini")),
    tools=[search_catalogue],
    system_prompt="Recommend only tools that search_catalogue finds.",
)


# The agent's one tool only reads, so it is safe to ask again.
@grounder.wrap(policy="retry")
def recommend(question):
    return agent.invoke({"messages": [{"role": "user", "content": question}]})


result = recommend(" ".join(sys.argv[1:]) or "What can lay out a PCB?")
print(result.status, [item.name for item in result.items])
print(result.text)
