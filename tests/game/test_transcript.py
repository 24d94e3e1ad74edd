import pickle
import tracemalloc

import numpy as np
import pytest

from sqgame import BadInput, Transcript
from sqgame.game.transcript import RoundRecord


def record(number, k):
    values = np.arange(k + 1.0)
    return RoundRecord(number, number, ["a\nb", None], [0, k], np.zeros(2), values, values + number)


def test_entries_come_back_from_a_saved_file(tmp_path):
    transcript = Transcript()
    transcript.append(record(1, 2))
    transcript.append(record(2, 1))
    transcript.save(tmp_path / "t")
    again = Transcript.open(tmp_path / "t")
    assert len(again) == 4 and again[0] == (1, "a\nb", 0.0, 1.0)
    assert again[-1].answer.tolist() == [3.0] and [e.round for e in again[::-2]] == [2, 1]
    assert [(a.round, b.round) for a, b in zip(again, again, strict=True)][-1] == (2, 2)


def test_a_long_transcript_stays_out_of_memory_also_when_pickled():
    tracemalloc.start()
    transcript = Transcript()
    for number in range(100):
        transcript.append(record(number, 50_000))
    received = pickle.loads(pickle.dumps(transcript))
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 0.1 * (100 * 50_000 * 16)
    assert sum(len(one.answers) for one in received.rounds()) == 100 * 50_001


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:-9], "cut short"),
        (lambda data: b"hello", "not a transcript"),
        (lambda data: data.replace(b'"format_version":1', b'"format_version":2'), "newer"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, damage, cause):
    transcript, path = Transcript(), tmp_path / "t"
    transcript.append(record(1, 5))
    transcript.save(path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(BadInput, match=cause):
        list(Transcript.open(path))
