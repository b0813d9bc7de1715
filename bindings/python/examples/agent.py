"""A coding agent for the current folder: python agent.py MODEL TASK"""

import sys
from typing import Any

import anthropic

import gixedit

model, task = sys.argv[1:]
session = gixedit.Engine(".", agent="bot", deny=[".env"]).session("agent")
tools: list[Any] = [
    {"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}
    for tool in session.tools
]
messages: list[Any] = [{"role": "user", "content": task}]
client = anthropic.Anthropic()

while True:
    reply = client.messages.create(
        model=model, max_tokens=8000, system=session.instructions, tools=tools, messages=messages
    )
    results = []
    for block in reply.content:
        if block.type == "text":
            print(block.text)
        elif block.type == "tool_use":
            output = session.call(block.name, block.input)
            result = {"content": output.text, "is_error": output.error is not None}
            results.append({"type": "tool_result", "tool_use_id": block.id, **result})
    if not results:
        break
    messages.append({"role": "assistant", "content": reply.content})
    messages.append({"role": "user", "content": results})
