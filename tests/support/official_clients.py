"""Usage: official_clients.py URL MODEL [strict].

Asks once in each format, streamed and not, and prints what each client made of it.
"""

import json
import sys

import anthropic
import openai

url, model, *strict = sys.argv[1:]
options = {"api_key": "none", "max_retries": 0, "_strict_response_validation": bool(strict)}
gpt, claude = openai.OpenAI(base_url=f"{url}/v1", **options), anthropic.Anthropic(base_url=url, **options)
schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
tool = {"name": "get_weather", "description": "The weather."}


def chat(messages, streams):
    request = {
        "model": model,
        "messages": messages,
        "tools": [{"type": "function", "function": tool | {"parameters": schema}}],
    }
    if not streams:
        message = gpt.chat.completions.create(**request).choices[0].message
    else:
        state = openai.lib.streaming.chat.ChatCompletionStreamState()
        for chunk in gpt.chat.completions.create(**request, stream=True):
            state.handle_chunk(chunk)
        message = state.get_final_completion().choices[0].message
    return message.content or "", [
        [it.function.name, json.loads(it.function.arguments)] for it in message.tool_calls or []
    ]


def responses(messages, streams):
    request = {
        "model": model,
        "input": messages,
        "tools": [tool | {"type": "function", "parameters": schema, "strict": False}],
    }
    if not streams:
        response = gpt.responses.create(**request)
    else:
        with gpt.responses.stream(**request) as stream:
            response = stream.get_final_response()
    return response.output_text, [
        [it.name, json.loads(it.arguments)] for it in response.output if it.type == "function_call"
    ]


def messages(messages, streams):
    request = {"model": model, "max_tokens": 200, "messages": messages, "tools": [tool | {"input_schema": schema}]}
    if not streams:
        content = claude.messages.create(**request).content
    else:
        with claude.messages.stream(**request) as stream:
            content = stream.get_final_message().content
    text = "".join(it.text for it in content if it.type == "text")
    return text, [[it.name, it.input] for it in content if it.type == "tool_use"]


for ask in (chat, responses, messages):
    for streams in (False, True):
        try:
            text, calls = ask([{"role": "user", "content": f"Weather in London? {ask.__name__} {streams}"}], streams)
            print(json.dumps({"text": text, "calls": calls}))
        except (openai.APIStatusError, anthropic.APIStatusError) as error:
            print(json.dumps({"status": error.status_code, "error": error.body.get("error", error.body)["message"]}))
