"""Reading how a turn went: from the command's JSON, or from what the agent sent to its model."""

import re


def failed(result):
    """The error of a first turn that failed, and so cost no round."""
    session = result.json
    assert (result.code, session["status"], session["round"]) == (1, "awaiting_reviewer", 1)
    assert (session["turn"]["state"], len(session["messages"])) == ("failed", 1)
    return session["turn"]["error"]


def flags(session):
    return [(flag["code"], flag["round"], flag["finding"]) for flag in session["flags"]]


def tools(request):
    return {tool["name"] for tool in request.body["tools"]}


def patch_named(request, name):
    return re.search(rf"(/\S+/{name}\.patch)", request.text)[1]


def beside_the_patch(request):
    """Its text, without the changed lines that the prompt shows."""
    return re.sub(r"(?m)^ *\d+ [+-].*", "", request.text)
