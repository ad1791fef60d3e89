from concurrent.futures import Future

import pytest

from dafcheck.workers.schedule import as_finished, in_turn, result_of


def settled(value):
    future = Future()
    future.set_result(value)
    return future


def test_a_slow_job_holds_up_no_other_and_keeps_its_place():
    slow = Future()

    def routine(number):
        if number == 999:
            slow.set_result(0)
        return (yield from result_of(settled(number) if number else slow))

    assert list(in_turn(map(routine, range(1000)), 2, {})) == [*range(1000)]


def test_copies_of_a_slow_job_do_not_fill_the_window():
    slow = Future()

    def routine(number):
        if number == 50:
            slow.set_result(None)
        yield slow
        return number

    assert list(as_finished(map(routine, range(51)), limit=2)) == [*range(51)]


def test_input_is_read_only_as_fast_as_it_is_used():
    numbers = iter(range(100))
    next(as_finished((result_of(settled(number)) for number in numbers), limit=2))
    assert next(numbers) == 1


def test_a_routine_can_split_its_work_among_others():
    def halving(numbers):
        yield settled(None)
        if len(numbers) > 1:
            yield halving(numbers[::2])
            yield halving(numbers[1::2])
        return numbers

    found = as_finished([halving([1, 2, 3])], limit=1)
    assert sorted(found) == [[1], [1, 2, 3], [1, 3], [2], [3]]


def test_a_failure_cancels_the_work_that_has_not_started():
    unstarted, failed = Future(), Future()
    failed.set_exception(OSError("full"))
    with pytest.raises(OSError, match="full"):
        list(as_finished(map(result_of, [unstarted, failed]), limit=2))
    assert unstarted.cancelled()
