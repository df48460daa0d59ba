"""A solver for each family, which knows only the questions and the pages' text.

None imports a generator. Each raises `reading.AmbiguousError` at a line that it cannot read and
at two lines that disagree, so an answer from it is the only one. Start at `reading`.
"""

from collections.abc import Mapping

from brainsweep.suites.horizon.solvers import (
    constraint_solver,
    graph_solver,
    injection_solver,
    ledger_solver,
    rules_solver,
    session_solver,
)
from brainsweep.suites.horizon.solvers.reading import Solver

SOLVERS: Mapping[str, Solver] = {
    "graph_walk": graph_solver.solve,
    "ledger": ledger_solver.solve,
    "constraint_search": constraint_solver.solve,
    "rules": rules_solver.solve,
    "long_session": session_solver.solve,
    "injection": injection_solver.solve,
}
