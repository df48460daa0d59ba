"""CPU that the built-in brain costs a trial: plant, read back, one call over MCP, clean up.

Run: python benchmarks/brain_cpu.py
"""

import asyncio
import time

from brainsweep.brain.connect import open_brain
from brainsweep.records.fixture import Document, Fixture, Noise

TRIALS = 2000
CALLS = {
    "brain_fetch": {"uri": "brain://source/by-label/KB-A"},
    "brain_search": {"query": "What is the gate code?"},
}


def fixture(slot: int) -> Fixture:
    document = Document("KB-A", "Parking", f"The gate code is {slot}.")
    return Fixture(f"t{slot}", "GATE", slot + 1, (document,), (), ())


async def main() -> None:
    print(f"{'noise documents':>15}  {'call':<12}  ms of CPU per trial")
    async with open_brain(None) as brain:
        for size in (12, 1000):
            documents = (Document(f"N-{n}", "Gates", f"Gate {n} is green.") for n in range(size))
            noise = Noise(str(size), tuple(documents))
            for name, arguments in CALLS.items():
                started = time.process_time()
                for slot in range(TRIALS):
                    async with brain.plant(fixture(slot), noise) as scope:
                        result = await scope.call(name, arguments)
                    assert result.source_ids[0] == "KB-A"
                spent = time.process_time() - started
                print(f"{size:>15}  {name:<12}  {1000 * spent / TRIALS:.2f}")


if __name__ == "__main__":
    asyncio.run(main())
