"""Ground a Pydantic AI agent with typed output: python examples/pydantic_ai_agent.py "What can lay out a PCB?" """

import asyncio
import os
import sys

from pydantic import BaseModel
from pydantic_ai import Agent

from grounding import Grounder, example_inventory


class Advice(BaseModel):
    tool: str
    why: str


agent = Agent(f"openai-chat:{os.environ.get('MODEL', 'gpt-4.1-mini')}", output_type=list[Advice])
grounder = Grounder(example_inventory(), model=None)


@grounder.wrap(policy="remove", name_fields=["tool"])
async def recommend(question, briefing):
    return await agent.run(question, instructions=briefing.instructions)


result = asyncio.run(recommend(" ".join(sys.argv[1:]) or "What can lay out a PCB?"))
print(result.status, [item.name for item in result.items])
print(result.output.output if result.output else result.text)
