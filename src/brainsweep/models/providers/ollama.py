"""Ollama, through its copy of Chat Completions."""

import os
import re

from brainsweep.models.backend import Backend, Spec
from brainsweep.models.endpoint import Service, locate
from brainsweep.models.providers import chat_completions

VARIABLES = ("OLLAMA_API_KEY", "OLLAMA_HOST")
SETTINGS = {"base_url", "api_key_env", "headers", "stream"}
_PORT = 11434
_SERVICE = Service(f"http://127.0.0.1:{_PORT}", "OLLAMA_API_KEY", needs_key=False)


def connect(spec: Spec) -> Backend:
    host = os.environ.get("OLLAMA_HOST", "").strip()
    if host and "://" not in host:
        host = f"http://{host}" if re.search(r":\d+", host) else f"http://{host}:{_PORT}"
    return chat_completions.connect(spec, locate(spec, _SERVICE, host), "/v1/chat/completions")
