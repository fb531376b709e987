"""A language model behind a server that speaks OpenAI's chat API."""

import json
import os
import re
import urllib.parse
from collections.abc import Mapping
from numbers import Real
from typing import Any

from fox_envs import FoxError, Reply, TextPolicy
from fox_envs.extras import require_extra
from fox_envs.settings.validation import checked_number

CONCURRENCY, TIMEOUT = 8, 600.0
# The client's pauses then add up to over a minute, which is the usual window of a rate limit.
MAX_RETRIES = 14

_OPENAI_URL, _OPENAI_KEY = "https://api.openai.com/v1", "OPENAI_API_KEY"
# The client fills others from the environment, with what is meant for OpenAI alone.
_PLAIN_HEADERS = ("host", "accept", "accept-encoding", "content-type", "content-length")
_OURS_TO_SET = ("model", "messages", "stream", "n")
_NO_FIELD = r"api.?key|authorization|headers|extra_query"
# A shorter key is a placeholder such as "none", and hiding that would garble replies.
_SHORTEST_SECRET = 8


class ChatModel(TextPolicy):
    """Asks the model of this name, at OpenAI or at any compatible `base_url`, for each move.

    The key is read from the environment variable named `api_key_env`. That is `OPENAI_API_KEY` for
    OpenAI itself, and another server gets no key unless you name one. `options` are further fields
    of each request. One that fails, or takes over `timeout` seconds, is sent again up to
    `max_retries` times. The other arguments are those of `TextPolicy`.
    """

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        *,
        api_key_env: str | None = None,
        system: str | None = None,
        temperature: float | None = None,
        max_tokens: int | None = None,
        options: Mapping[str, Any] | None = None,
        timeout: float = TIMEOUT,
        max_retries: int = MAX_RETRIES,
        concurrency: int = CONCURRENCY,
        retries: int = 1,
        events: int | None = None,
    ) -> None:
        require_extra("openai", "asking a model's server", ["openai"])
        if not (isinstance(model, str) and model.strip()):
            raise FoxError(f"model should be a name, not {model!r}")
        if not isinstance(system, str | None):
            raise FoxError(f"system should be text, not a {type(system).__name__}")
        if base_url is None:
            base_url = os.environ.get("OPENAI_BASE_URL") or None
        url = _OPENAI_URL if base_url is None else _checked_url(base_url)
        fields = _checked_options(options)
        if temperature is not None:
            fields["temperature"] = _checked_real("temperature", temperature, 0)
        if max_tokens is not None:
            # OpenAI's reasoning models refuse the old name, and many other servers ignore the new.
            limit = "max_completion_tokens" if url == _OPENAI_URL else "max_tokens"
            fields[limit] = checked_number("max_tokens", max_tokens, lowest=1)
        self._server = _Server(
            url,
            _OPENAI_KEY if base_url is None and api_key_env is None else api_key_env,
            {"model": model, "system": system, "options": fields},
            _checked_real("timeout", timeout, 0.001),
            checked_number("max_retries", max_retries, 0, 1000),
        )
        super().__init__(
            self._server, name=model, retries=retries, concurrency=concurrency, events=events
        )
        # Without the address, so that an evaluation goes on once its server has another port.
        self.identity = json.dumps(self._server.request, sort_keys=True)

    def described(self) -> dict[str, Any]:
        return {**super().described(), "base_url": self._server.url, **self._server.request}


class _Server:
    """A pickle of it holds the name of the key's variable, and not the key."""

    def __init__(
        self,
        url: str,
        variable: str | None,
        request: dict[str, Any],
        timeout: float,
        max_retries: int,
    ) -> None:
        import openai

        self._arguments = url, variable, request, timeout, max_retries
        self.url, self.request, self._timeout = url, request, timeout
        self._key = "" if variable is None else _key_in(variable)
        self._client = openai.OpenAI(
            base_url=url,
            api_key=self._key or "none",
            timeout=timeout,
            max_retries=max_retries,
            http_client=_http_client(self._key, url == _OPENAI_URL),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def __call__(self, prompt: str) -> Reply:
        import openai

        turns = ("system", self.request["system"]), ("user", prompt)
        messages = [{"role": role, "content": text} for role, text in turns if text]
        body = {"model": self.request["model"], "messages": messages, **self.request["options"]}
        try:
            # As text, because compatible servers leave fields out and add their own.
            answer = self._client.post("/chat/completions", cast_to=str, body=body)
        except openai.OpenAIError as error:
            problem = self._explained(error)
        else:
            if (reply := self._reply_in(answer)) is not None:
                return reply
            problem = f"answered with no chat completion: {self._hidden(answer)[:300]!r}"
        # Outside the handler, since the client's error holds the request with its key.
        raise FoxError(f"{self.url} {self._hidden(problem)}")

    def _reply_in(self, answer: str) -> Reply | None:
        try:
            completion = json.loads(answer)
            choice, usage = completion["choices"][0], completion.get("usage") or {}
            message, ending = choice["message"] or {}, choice.get("finish_reason")
            if isinstance(text := message.get("content") or message.get("refusal"), list):
                text = "".join(part["text"] for part in text if part.get("type") == "text")
            reasoning = message.get("reasoning_content") or message.get("reasoning")
            return Reply(
                text and self._hidden(text),
                self._hidden(reasoning) if isinstance(reasoning, str) else None,
                ending == "length",
                usage.get("prompt_tokens", 0),
                usage.get("completion_tokens", 0),
            )
        except (ValueError, LookupError, TypeError, AttributeError):
            return None

    def _explained(self, error: Exception) -> str:
        import openai

        if isinstance(error, openai.APITimeoutError):
            return f"did not answer in {self._timeout:g} s; raise --timeout, or lower --concurrency"
        if not isinstance(error, openai.APIStatusError):
            return f"cannot be reached: {error.__cause__ or error}"
        body = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        said = self._hidden(str(body or ""))[:300].strip().rstrip(".")
        unnamed = "; name the variable that holds its key with --api-key-env" * (not self._key)
        advice = {
            400: "; if the prompt is too long, --events shortens it" * ("context" in said.lower()),
            401: unnamed,
            403: unnamed,
            404: "; check the model's name, and whether the address should end in /v1",
            429: "; wait, or lower --concurrency" * ("quota" not in f"{said} {error.code}".lower()),
        }.get(status := error.status_code, "")
        if 300 <= status < 400:
            advice = f"; it points to {error.response.headers.get('location')}, which is not asked"
        return f"answered {status}{': ' * bool(said)}{said}{advice}"

    def _hidden(self, text: str) -> str:
        """Servers quote a key that they refuse."""
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text


def _http_client(key: str, is_openai: bool) -> Any:
    import openai

    class Client(openai.DefaultHttpxClient):
        has_connected = False

        def send(self, request: Any, **arguments: Any) -> Any:
            if not is_openai:
                for name in request.headers.keys() - {*_PLAIN_HEADERS}:
                    del request.headers[name]
                request.headers.update({"authorization": f"Bearer {key}"} if key else {})
                request.headers["user-agent"] = "fox-envs"
            try:
                response = super().send(request, **arguments)
            except Exception as error:
                # The client does not retry its own errors, so a wrong address is told at once.
                if type(error).__name__ == "ConnectError" and not self.has_connected:
                    raise openai.APIConnectionError(request=request) from error
                raise
            self.has_connected = True
            if response.status_code == 200:
                response.status_code = _true_status(response.read())
            return response

    return Client(follow_redirects=False)


def _true_status(content: bytes) -> int:
    """A gateway sends 200 before it knows that the model behind it has failed."""
    try:
        answer = json.loads(content)
        choice = (answer.get("choices") or [answer])[0]
        if not (choice.get("error") or choice.get("finish_reason") == "error"):
            return 200
        code = choice["error"].get("code") if isinstance(choice.get("error"), dict) else None
    except (ValueError, LookupError, TypeError, AttributeError):
        return 200
    return code if isinstance(code, int) and 400 <= code < 600 else 502


def _key_in(variable: object) -> str:
    # What is no such name may be the key itself, so it is not quoted.
    if not (isinstance(variable, str) and re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", variable)):
        raise FoxError("--api-key-env takes the name of an environment variable, and not the key")
    named = variable if variable.isupper() or variable in os.environ else "that you named"
    if not (key := os.environ.get(variable, "").strip()):
        other = "; for another server, give its --base-url" * (variable == _OPENAI_KEY)
        raise FoxError(f"the environment variable {named} holds no key{other}")
    if not re.fullmatch(r"[!-~]+", key):
        raise FoxError(f"the key in the variable {named} has a space or a stray character in it")
    return key


def _checked_url(url: object) -> str:
    """It is not quoted, since it may hold a secret."""
    try:
        parts = urllib.parse.urlsplit(url.strip() if isinstance(url, str) else "")
        is_whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_whole = False
    if not is_whole or not parts.geturl().isprintable():
        raise FoxError("--base-url should look like http://localhost:8000/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise FoxError("--base-url takes no password or query; name a key with --api-key-env")
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")


def _checked_options(options: object) -> dict[str, Any]:
    try:
        fields: dict[str, Any] = json.loads(json.dumps({**(options or {})}, allow_nan=False))  # type: ignore[dict-item]
    except (TypeError, ValueError):
        raise FoxError("options should map a request's fields to JSON values") from None
    if isinstance(fields.get("extra_body"), dict):  # as the client's own users write it
        fields |= fields.pop("extra_body")
    if any(re.search(_NO_FIELD, key, re.IGNORECASE) for key in fields):
        raise FoxError("an option is stored, so it is no key or header; use --api-key-env")
    if taken := fields.keys() & _OURS_TO_SET:
        raise FoxError(f"a request's {min(taken)} is not an option")
    return fields


def _checked_real(name: str, value: object, lowest: float) -> float:
    if not (isinstance(value, Real) and lowest <= float(value) <= 1e6):
        raise FoxError(f"{name} should be a number from {lowest:g} to a million, not {value!r}")
    return float(value)
