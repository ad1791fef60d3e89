from concurrent.futures import Future

from dafcheck.tasks.schedule import as_finished, in_position, settled


def test_a_slow_job_holds_up_no_other_and_keeps_its_place():
    slow = Future()

    def start(number):
        if number == 999:
            slow.set_result(0)
        return settled(number) if number else slow

    finished = as_finished(range(1000), start, limit=2)
    assert list(in_position((n, future.result()) for n, _, future in finished)) == [*range(1000)]


def test_copies_of_a_slow_job_do_not_fill_the_window():
    slow = Future()

    def start(number):
        if number == 50:
            slow.set_result(None)
        return slow

    assert [n for n, _, _ in as_finished(range(51), start, limit=2)] == [*range(51)]


def test_input_is_read_only_as_fast_as_it_is_used():
    numbers = iter(range(100))
    next(as_finished(numbers, settled, limit=2))
    assert next(numbers) == 1
