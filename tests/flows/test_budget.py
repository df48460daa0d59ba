from hypothesis import given
from hypothesis import strategies as st

from brainsweep.flows.budget import Budget


@given(st.integers(1, 4), st.randoms(use_true_random=True))
def test_late_orders_and_greedy_workers_never_pass_the_limit_and_one_worker_can_reach_it(
    workers, chance
):
    budget = Budget(100, workers)
    spent, allowed, in_the_post = [0.0] * workers, [0.0] * workers, {}

    def post(worker, overestimate=0):
        if worker in in_the_post:
            allowed[worker] = in_the_post.pop(worker)
            budget.hear(worker, spent[worker], spent[worker] + overestimate)
        else:
            in_the_post[worker] = budget.allowance(worker)

    for _ in range(30):
        post(chance.randrange(workers), chance.choice([0, 0, 10, 300]))
        if chance.random() < 0.2:
            worker = chance.randrange(workers)
            spent[worker] = max(spent[worker], allowed[worker])
        assert sum(spent) <= 100 + 1e-9

    for _ in range(1000):
        for worker in range(workers):
            post(worker)
        spent[0] = max(spent[0], allowed[0])
    assert budget.reached
    assert sum(spent) <= 100 + 1e-9
