"""A stand-in for the audit's model, in every mode. Pass it to `MockProvider` as its `answer`.

It disputes a claim whose requirement holds `WRONG`, and confirms any other. Its reading repeats
the code, and its explanation the requirement, so that a test can tell whose answer a claim got.
"""

import json

WRONG = "[wrong]"


def items_of(user):
    return json.loads(user)["items"]


def pass_of(system):
    """From the schema that ends every system prompt, since not every backend is sent one."""
    schema = json.loads(system.rpartition("\n")[2])
    fields = schema["properties"]["items"]["items"]["properties"]
    marks = {"strength": "informalize", "weakeningType": "compare", "verdict": "single-prompt"}
    return next((name for field, name in marks.items() if field in fields), "naive")


def entry(stage, item):
    """A valid answer to one item."""
    code, requirement = "\n".join(item["code"]), item.get("requirement", "")
    match, about = WRONG not in requirement, f"About: {requirement}"
    answers = {
        "informalize": {
            "naturalLanguage": f"It says: {code}",
            "preconditions": "none",
            "postcondition": code,
            "scope": "every call",
            "strength": "moderate",
            "confidence": 1,
        },
        "compare": {
            "explanation": about,
            "discrepancy": "" if match else f"It misses: {requirement}",
            "weakeningType": "none" if match else "missing-case",
            "match": match,
        },
        "single-prompt": {
            "informalization": f"It says: {code}",
            "ensuresExplanation": about,
            "ensuresMatchesNL": "Yes" if match else "Partially",
            "vacuousExplanation": "",
            "vacuous": False,
            "surprisingRestrictions": "",
            "verdict": "JUSTIFIED" if match else "PARTIALLY_JUSTIFIED",
        },
        "naive": {"explanation": about, "match": match},
    }
    return {"id": item["id"], **answers[stage]}


def judge(system, user, _schema=None):
    """Backwards, since nothing may depend on the order of a reply."""
    stage = pass_of(system)
    return json.dumps({"items": [entry(stage, item) for item in reversed(items_of(user))]})


def spoiling(stage, word, spoil, *, times=None):
    """A judge whose entries for items that hold `word` become the list `spoil(entry)`."""
    spoilt = []

    def answer(system, user, _schema=None):
        if pass_of(system) != stage or word not in user or len(spoilt) == times:
            return judge(system, user)
        spoilt.append(user)
        entries = []
        for item in items_of(user):
            valid = entry(stage, item)
            entries += spoil(valid) if word in json.dumps(item) else [valid]
        return json.dumps({"items": entries})

    return answer


def offering(first, second=None):
    """A judge whose disputes have the example `first`, and `second` once that is refuted.

    With no second example, it withdraws the dispute.
    """

    def replied(example):
        parts = {part: example.get(part, {}).items() for part in ("given", "expect", "reject")}
        pairs = {part: [{"name": n, "value": v} for n, v in parts[part]] for part in parts}
        return {"why": "It follows.", **pairs}

    def answer(system, user, _schema=None):
        entries = []
        for item in items_of(user):
            example = second if "refuted" in item else first
            valid = entry(pass_of(system), item if example else item | {"requirement": ""})
            is_dispute = valid.get("match") is False
            entries.append(valid | {"counterexample": [replied(example)] if is_dispute else []})
        return json.dumps({"items": entries})

    return answer


def answer_files(folder, answer=judge):
    """Reply to each request of the `files` backend that has no reply, and give those requests."""
    answered = []
    for path in sorted(folder.glob("*.request.json")):
        reply = path.with_name(path.name.replace("request", "reply"))
        if not reply.exists():
            answered.append(json.loads(path.read_text("utf-8")))
            reply.write_text(answer(answered[-1]["system"], answered[-1]["user"]), "utf-8")
    return answered
