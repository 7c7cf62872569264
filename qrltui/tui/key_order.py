"""Keys that arrive together, as over a slow link, act as if they were typed one by one.

Textual hands each key to whatever has the focus when it arrives, and looks up its binding only
once it has bubbled back. By then the rest of a burst has gone to the same widget, and misses the
filter or the dialog that the first key opens.
"""

import asyncio
from contextlib import suppress

from textual import events
from textual.app import App
from textual.message import Message

# A widget that is being removed may never answer.
_PATIENCE_SECONDS = 2.0


class OrderedKeysApp(App[None], inherit_bindings=False):
    _bubbled: events.Key | None = None

    def post_message(self, message: Message) -> bool:
        if isinstance(message, events.Key) and message.is_forwarded:
            # In the queue it would wait behind the keys that were typed after it.
            self._bubbled = message
            return True
        return super().post_message(message)

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
            return
        await self._settle()
        await super().on_event(event)
        await self._settle()
        if bubbled := self._bubbled:
            self._bubbled = None
            await super().on_event(bubbled)
            await self._settle()

    async def _settle(self) -> None:
        """Wait until the focus stays put, and all messages on the way from it are handled."""
        settled = None
        with suppress(TimeoutError):
            while self.screen_stack and settled is not (start := self.focused or self.screen):
                for node in start.ancestors_with_self:
                    reached = asyncio.Event()
                    if node is not self and node.call_later(reached.set):
                        await asyncio.wait_for(reached.wait(), _PATIENCE_SECONDS)
                settled = start
