"""Files whose headers describe arrays."""

import io
import json
import struct
import wave

import numpy as np


def npy(array, version=None):
    np.lib.format.write_array(file := io.BytesIO(), array, version)
    return file.getvalue()


def wav(samples, channels, width):
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((channels, width, 8000, 0, "NONE", ""))
        writer.writeframes(samples)
    return file.getvalue()


def safetensors(tensors):
    """From names to (type, shape, bytes). The header lists them by name, and not by position."""
    header, body = {"__metadata__": {"format": "pt"}}, b""
    for name, (dtype, shape, data) in tensors.items():
        offsets = [len(body), len(body := body + data)]
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": offsets}
    text = json.dumps(header, sort_keys=True).encode()
    text += b" " * (-len(text) % 8)
    return struct.pack("<Q", len(text)) + text + body
