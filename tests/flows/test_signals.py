import signal
import threading

from brainsweep.flows.runtime.signals import in_own_thread, interruption


def test_ctrl_c_reaches_a_sweep_that_runs_in_another_thread():
    def sweep():
        with interruption() as asked:
            main = threading.main_thread().ident
            threading.Timer(0.2, signal.pthread_kill, (main, signal.SIGINT)).start()
            return asked.wait(30)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert in_own_thread(sweep) is True
    finally:
        signal.signal(signal.SIGINT, before)
