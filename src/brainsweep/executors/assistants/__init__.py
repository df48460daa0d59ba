"""A team's own assistant as an executor: behind HTTP, in Python, or as a command.

Start at `assistant`. It hands a `request` to one of the three `ways`, and `returned` reads what
comes back. `brain_endpoint` serves {{BRAIN_URL}}.
"""
