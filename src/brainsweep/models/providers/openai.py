"""OpenAI, and every server that copies one of its two APIs."""

import os

from brainsweep.models.backend import Backend, Spec
from brainsweep.models.endpoint import Service, locate
from brainsweep.models.providers import chat_completions, responses

VARIABLES = ("OPENAI_API_KEY", "OPENAI_BASE_URL")
SETTINGS = {"api", "base_url", "api_key_env", "headers", "stream"}
_SERVICE = Service("https://api.openai.com/v1", "OPENAI_API_KEY")


def connect(spec: Spec) -> Backend:
    endpoint = locate(spec, _SERVICE, os.environ.get("OPENAI_BASE_URL"))
    if spec.settings.api == "responses":
        return responses.connect(spec, endpoint)
    return chat_completions.connect(spec, endpoint)
