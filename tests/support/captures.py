import json

from jpdebug.model.operation import raw_op


def add(path, value):
    return raw_op("add", path, value)


def replace(path, value):
    return raw_op("replace", path, value)


def remove(path):
    return raw_op("remove", path)


def delta(ops):
    return {"type": "STATE_DELTA", "delta": ops}


def snapshot(state):
    return {"type": "STATE_SNAPSHOT", "snapshot": state}


def events(*messages):
    return "".join(f"data: {json.dumps(message)}\n\n" for message in messages)


def run_input(state):
    return {"threadId": "t", "runId": "r", "state": state, "messages": [{"content": json.dumps([remove("/l/0")])}]}
