"""The `cosysairsim` client, made to fail quickly and clearly."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tomatoforge.core.errors import TomatoforgeError


class ConnectionLostError(TomatoforgeError):
    """The simulator is not there, or no longer answers."""


class Connection:
    """The client has a thread of its own, since it cannot work in a running event loop, as in a notebook."""

    def __init__(self, host: str, port: int, timeout: int) -> None:
        """`timeout` is seconds for one reply. Nothing is sent until the first call."""
        self.address, self._timeout = f"{host}:{port}", timeout
        self._loop, self._thread = asyncio.new_event_loop(), ThreadPoolExecutor(1)
        self._loop.set_exception_handler(lambda *_: None)  # a failure already reaches the caller
        self._client = self._thread.submit(self._make_client, host, port).result()

    def _make_client(self, host: str, port: int) -> Any:
        import cosysairsim
        import msgpackrpc

        asyncio.set_event_loop(self._loop)
        client = cosysairsim.VehicleClient(host, port, self._timeout)
        # By default it reconnects after a drop, and then waits out the timeout for a reply that cannot come.
        client.client = msgpackrpc.Client(client.client.address, self._timeout, reconnect_limit=0)
        return client

    def call(self, method: str, *arguments: Any) -> Any:
        """Call a method of `cosysairsim.VehicleClient`. A NumPy scalar among the arguments would hang it."""
        from msgpackrpc import error

        try:
            return self._thread.submit(getattr(self._client, method), *arguments).result()
        except error.TimeoutError:
            raise ConnectionLostError(
                f"the simulator at {self.address} did not answer {method} in {self._timeout} s; if it is "
                "only slow, raise --timeout"
            ) from None
        except (error.TransportError, OSError):
            raise ConnectionLostError(f"the connection to the simulator at {self.address} was lost") from None
        except error.RPCError as fault:
            raise TomatoforgeError(
                f"the simulator refused {method} ({fault}); this needs Cosys-AirSim 3.3 or later"
            ) from None

    def close(self) -> None:
        if not self._loop.is_closed():
            # After Ctrl-C a call may still be waiting, and this fails it.
            self._loop.call_soon_threadsafe(self._client.client.on_connect_failed, "closed")
            self._thread.submit(self._shut_down).result()
            self._thread.shutdown()

    def _shut_down(self) -> None:
        from tornado.ioloop import IOLoop

        self._client.client.close()
        for task in asyncio.all_tasks(self._loop):
            task.cancel()
        self._loop.call_soon(self._loop.stop)
        self._loop.run_forever()
        IOLoop.current().close(all_fds=True)
