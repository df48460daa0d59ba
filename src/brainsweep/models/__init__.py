"""Language models behind one interface, with retries, limits and prices.

Start at `model_set`. A call passes through `cost/metered`, `caller` and `limits/throttle` to one of
the `providers/`. `registry` says which model a name stands for.
"""
