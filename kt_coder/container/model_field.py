"""The last field of a header: its model, between a mark and a name if it needs a dictionary."""

import functools

from kt_coder.errors import UnsupportedError
from kt_coder.models import registry
from kt_coder.models.base import Model
from kt_coder.native.forking import no_fork
lazy from kt_coder.dictionaries.models import WithDictionary, model_for
lazy from kt_coder.dictionaries.sample import NAME_SIZE

_MARKS = bytes([registry.MESSAGE_MARK]), bytes([registry.PATCH_MARK])


@functools.lru_cache
def pack_model(model: Model, dictionary: bytes) -> bytes:
    if not dictionary:
        return registry.to_bytes(model)
    assert isinstance(model, WithDictionary)
    return bytes([model.mark]) + registry.to_bytes(model.inner) + dictionary


def unpack_model(field: bytes, version: int) -> tuple[Model, bytes]:
    """The model, and the name of any dictionary."""
    if version == 1 or not field.startswith(_MARKS):
        return _plain_model(field, version), b""
    with no_fork:  # their first use imports them
        name_size, marked = NAME_SIZE, model_for
    return marked(field[0], _plain_model(field[1:-name_size], version)), field[-name_size:]


@functools.cache
def _plain_model(description: bytes, version: int) -> Model:
    source = iter(description)
    model = registry.from_bytes(source)
    if bytes(source):
        raise UnsupportedError(f"unsupported option for model {model.name}")
    return model.in_format(version)
