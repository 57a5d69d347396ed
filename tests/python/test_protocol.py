import json
from pathlib import Path

import pytest

from assay.model.result import Stage
from assay.protocol import codec, messages

SAMPLES = [json.loads(line) for line in (Path(__file__).parents[1] / "data/protocol.jsonl").read_text().splitlines()]


def samples_with(key):
    return [sample for sample in SAMPLES if key in sample]


def test_every_event_has_a_sample_that_is_written_back_as_it_was_read():
    envelopes = [sample["event"] for sample in samples_with("event")]
    events = [codec.decode_message(messages.EVENTS, envelope) for envelope in envelopes]
    assert list(map(codec.encode_message, events)) == envelopes
    assert set(map(type, events)) == set(messages.EVENTS)
    assert {event.stage for event in events if hasattr(event, "stage")} == set(Stage)
    built = samples_with("built")[0]["built"]
    assert codec.encode(codec.decode(messages.BuiltKernel, built)) == built


def test_every_request_has_a_sample_that_is_written_back_with_its_answer():
    seen = set()
    for sample in samples_with("request"):
        request = codec.decode_message(messages.REQUESTS, sample["request"])
        seen.add(type(request))
        assert codec.encode_message(request) == sample["request"]
        assert codec.encode(codec.decode(request.reply_type(), sample["answer"])) == sample["answer"]
    assert seen == set(messages.REQUESTS)
    assert samples_with("request")[0]["request"]["body"] == {"version": messages.VERSION}


@pytest.mark.parametrize(
    "envelope",
    [
        {"type": "Helo", "body": {"version": 1}},
        {"type": "Hello", "body": {}},
        {"type": "Hello", "body": {"version": 1, "more": 2}},
        {"type": "Hello", "body": {"version": "1"}},
        {"type": "BeginRun", "body": {"wrapper": "rust"}},
        {"type": "EndRun"},
    ],
)
def test_what_is_not_known_is_an_error(envelope):
    with pytest.raises(codec.ProtocolError):
        codec.decode_message(messages.REQUESTS, envelope)
