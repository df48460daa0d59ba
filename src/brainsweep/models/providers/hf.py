"""Open-weights models that run here, through transformers."""

from collections.abc import Sequence

from brainsweep.errors import ContextOverflowError, ModelError, ModelStoppedError
from brainsweep.models.backend import Answer, CallError, Tokens
from brainsweep.records.chat import Message, Model, Tool


class LocalBackend:
    """Puts a model that is loaded here, or in an actor, under the same limits as any other."""

    def __init__(self, model: Model) -> None:
        self._model = model

    async def send(self, messages: Sequence[Message], tools: Sequence[Tool]) -> Answer:
        try:
            reply = await self._model.complete(messages, tools)
        except ContextOverflowError as error:
            raise CallError("overflow", str(error)) from None
        except ModelStoppedError as error:
            raise CallError("fatal", str(error)) from None
        except ModelError as error:
            raise CallError("broken", str(error)) from None
        tokens = Tokens(reply.usage.input_tokens or 0, reply.usage.output_tokens or 0)
        return Answer(reply.message, reply.finish, tokens, reply.model_version)

    async def close(self) -> None:
        pass
