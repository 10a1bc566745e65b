from __future__ import annotations

from ._native import SampleBuffer


class SampleHandler:
    """Shared memory to fill in place and then send, from `Node.send_output_raw`.

    As a context manager it gives the buffer, and sends unless the body raised.
    """

    __slots__ = ("_buffer",)

    def __init__(self, buffer: SampleBuffer) -> None:
        self._buffer: SampleBuffer | None = buffer

    def as_buffer(self) -> SampleBuffer:
        """The writable bytes, with any contents."""
        if self._buffer is None:
            raise RuntimeError("the sample was already sent")
        return self._buffer

    def as_memoryview(self) -> memoryview:
        """A new view of the bytes, to be released before sending."""
        return memoryview(self.as_buffer())

    def send(self) -> None:
        """Publish the bytes as a UInt8 array. Raises, and may be retried, while a view is open."""
        self.as_buffer()._send()
        self._buffer = None

    def __enter__(self) -> SampleBuffer:
        return self.as_buffer()

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is None and self._buffer is not None:
            self.send()

    def __del__(self) -> None:
        if self._buffer is not None:
            self._buffer._close()
