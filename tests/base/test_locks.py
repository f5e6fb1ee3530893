import os

import pytest

from hippod.base.storage import Lock, LockBusyError


def test_a_lock_names_its_holder_and_keeps_others_out_until_it_is_free(tmp_path):
    first, second = Lock(tmp_path / "vault.lock"), Lock(tmp_path / "vault.lock")
    with first.held(0), first.held(0):
        assert second.holder() == os.getpid()
        with pytest.raises(LockBusyError), second.held(0.01):
            pass
    assert second.holder() is None
    with second.held(0):
        assert first.holder() == os.getpid()


def test_a_daemon_of_the_first_release_and_this_one_keep_each_other_out(tmp_path):
    fcntl = pytest.importorskip("fcntl")
    path = tmp_path / "daemon.lock"
    path.write_bytes(b"%10d\n" % 4242)
    with open(path, "r+b") as theirs:
        with Lock(path).held(0), pytest.raises(BlockingIOError):
            fcntl.flock(theirs, fcntl.LOCK_EX | fcntl.LOCK_NB)
        fcntl.flock(theirs, fcntl.LOCK_EX | fcntl.LOCK_NB)
        path.write_bytes(b"%10d\n" % 4242)
        with pytest.raises(LockBusyError, match="4242"), Lock(path).held(0.01):
            pass
