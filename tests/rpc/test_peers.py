import os
import socket

import pytest

from tunery.rpc.peers import CAN_TELL_USERS, user_of_peer


@pytest.mark.skipif(not CAN_TELL_USERS, reason="it reads Linux's tables")
def test_a_connection_is_its_users_until_it_is_closed_and_then_nobodys():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = socket.create_connection(listener.getsockname())
        accepted, peer = listener.accept()
        with accepted:
            with client:
                assert user_of_peer(accepted.getsockname(), peer) == os.geteuid()
            assert user_of_peer(accepted.getsockname(), peer) is None
